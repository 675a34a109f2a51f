import { Budget } from '../../kube/budget.js';
import { groupOfOne, type NodeGroup } from '../../kube/node-group.js';
import type { Node } from '../../kube/node.js';
import { hasItsNode, type Pod } from '../../kube/pod.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import { mergeScheduling, type Scheduling } from '../../kube/scheduling.js';
import { selectNodes } from '../../kube/select.js';
import type { Target } from '../../windows/target.js';
import { asInWebhook } from '../needs/images.js';
import { Needs } from '../needs/needs.js';
import { authoredOf, type Authored } from '../patch/unplace.js';
import { place } from '../placement/place.js';
import { because, reachable, unplaced, type Placement } from '../placement/placement.js';
import type { Context } from '../rule.js';
import { ofClassOs, type HandlerUse } from './handler-use.js';
import type { Passage } from '../passage.js';

const CLASS_NAME_PATH = ['spec', 'runtimeClassName'];

/**
 * Scheduler extenders handle some extended resources that no node lists, such as shares of a GPU's memory. So where
 * nodes offer some of a pod's resources, the others are not held against them.
 */
function withOfferedResources(scheduling: Scheduling, { view }: Context): Scheduling {
  const { resources } = scheduling;
  if (!resources) return scheduling;
  const offered = new Set(
    view.nodes.groups().flatMap(({ sample }) => sample.resources?.filter((name) => resources.has(name)) ?? []),
  );
  return offered.size === 0 ? scheduling : { ...scheduling, resources: offered };
}

/** A pod or a pod template under review: what it needs, what we add to it, and the nodes that it can then reach. */
export class PodSubject implements HandlerUse {
  readonly handlerPath = CLASS_NAME_PATH;
  readonly budget = new Budget();
  /** Undefined where the pod names no class, or one that is not known. */
  readonly runtimeClass: RuntimeClass | undefined;
  readonly needs: Needs;
  /** What the webhook knows of those needs. It differs where a command has read a registry that the server may not ask. */
  readonly webhookNeeds: Needs;
  readonly authored: Authored;
  /** What the pod's author and its class ask for. It leaves out what an earlier placement added. */
  readonly scheduling: Scheduling;
  /** The pod's scheduling as it stands, with its class's and with any earlier placement. */
  readonly current: Scheduling;
  /** What would keep the pod off the nodes that cannot run it, whether or not the webhook can add it. */
  readonly advice: Placement;
  /** What the webhook adds, and so the scheduling that the pod ends with. */
  readonly placement: Placement;
  /** The node that `nodeName` names, if it is known. */
  readonly node: Node | undefined;
  #fitting: readonly NodeGroup[] | undefined;

  /** Throws OverBudget, as its methods do, where the pod is too costly to judge. */
  constructor(
    readonly pod: Pod,
    readonly passage: Passage,
    context: Context,
  ) {
    const { classes, nodes } = context.view;
    const runtimeClass = pod.className === undefined ? undefined : classes.get(pod.className);
    const complete = (own: Scheduling): Scheduling =>
      withOfferedResources(runtimeClass ? mergeScheduling(own, runtimeClass.scheduling) : own, context);
    this.runtimeClass = runtimeClass;
    this.needs = new Needs(pod, runtimeClass, context, this.budget);
    const inWebhook = passage.knowsMore ? asInWebhook(this.needs.images, context) : context;
    this.webhookNeeds = inWebhook === context ? this.needs : new Needs(pod, runtimeClass, inWebhook, this.budget);
    this.authored = authoredOf(pod, runtimeClass?.scheduling.nodeSelector);
    this.current = complete(pod.scheduling);
    this.scheduling = this.authored.scheduling === pod.scheduling ? this.current : complete(this.authored.scheduling);
    this.node = pod.nodeName === undefined ? undefined : nodes.get(pod.nodeName);

    // The webhook replaces an earlier placement. Where it will not see the pod again, that placement stays.
    const { isInScope } = passage;
    const isFinal = !isInScope || passage.isFinal || passage.unplaced === 'no-webhook';
    const scheduling = isFinal ? this.current : this.scheduling;
    const selected = selectNodes(nodes, scheduling, this.budget);
    const start = unplaced('no-evidence', scheduling, selected);
    const placeBy = (needs: Needs): Placement => place(start, { needs, isGated: pod.isGated }, context);
    this.advice = placeBy(this.needs);
    if (hasItsNode(pod)) this.placement = because('has-its-node', start);
    else if (isFinal) this.placement = because(isInScope ? this.advice.reason : 'out-of-scope', start);
    else this.placement = this.webhookNeeds === this.needs ? this.advice : placeBy(this.webhookNeeds);
  }

  get handler(): string {
    return this.needs.handler;
  }

  get target(): Target {
    return this.needs.target;
  }

  /** The nodes that the pod can land on once it is placed, whether or not they are Ready and uncordoned. */
  fitting(): readonly NodeGroup[] {
    if (this.pod.nodeName !== undefined) return this.node ? [groupOfOne(this.node)] : [];
    // Another rule tells the author what a class's pod still lacks, so the rest take that advice as followed.
    const isAdvised = this.runtimeClass && (this.pod.kind === 'DaemonSet' || this.lacksClassPlacement());
    return (this.#fitting ??= reachable(isAdvised ? this.advice : this.placement));
  }

  peers(): readonly NodeGroup[] {
    return this.runtimeClass ? ofClassOs(this.fitting(), this.target, this.handler) : [];
  }

  /** The pod has reached validation without what its class alone would have given it. */
  lacksClassPlacement(): boolean {
    const { pod, passage, advice, authored } = this;
    if (!passage.isFinal || hasItsNode(pod)) return false;
    // Two replicas may know different things of an image, so a part that the first has placed is left alone.
    return advice.additions.some(
      ({ part, source }) => !['image', 'tag', 'spec.os'].includes(source) && !authored.record?.from.has(part),
    );
  }

  /** The value that the class's nodeSelector has for a key, where the pod asks for another. */
  clash(key: string): string | undefined {
    const ofClass = this.runtimeClass?.scheduling.nodeSelector.get(key);
    return ofClass === this.scheduling.nodeSelector.get(key) ? undefined : ofClass;
  }

  /** A registry that is down, or that answered only after /mutate, must not get the pod refused. */
  missedImages({ unreadImages = [] }: Context): boolean {
    const { isFinal } = this.passage;
    return unreadImages.length > 0 || (isFinal && this.advice.additions.some(({ source }) => source === 'image'));
  }

  /** A selector entry that comes from the class is for the class's owner to fix. */
  inherits(key: string): boolean {
    const ofClass = this.runtimeClass?.scheduling.nodeSelector.get(key);
    return ofClass !== undefined && ofClass === this.scheduling.nodeSelector.get(key);
  }
}
