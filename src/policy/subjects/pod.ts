import { annotationRoom } from '../../kube/annotations.js';
import { Budget } from '../../kube/budget.js';
import { groupOfOne, type NodeGroup } from '../../kube/node-group.js';
import type { Node } from '../../kube/node.js';
import { hasItsNode, type Pod } from '../../kube/pod.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import { mergeScheduling, readTerms, type Scheduling } from '../../kube/scheduling.js';
import type { Target } from '../../windows/target.js';
import { asInWebhook, isAsked } from '../needs/images.js';
import { Needs } from '../needs/needs.js';
import { withServedResources } from '../needs/resources.js';
import type { Passage } from '../passage.js';
import { indexOfPreferred, preferredOf } from '../patch/preferred.js';
import { LONGEST_RECORD } from '../patch/record.js';
import { removeFromTerms } from '../patch/terms.js';
import { authoredOf, type Authored } from '../patch/unplace.js';
import { isOfClass } from '../placement/claims.js';
import { excludeLacking } from '../placement/handlers.js';
import { forManifest, place, type Candidate } from '../placement/place.js';
import {
  reachable,
  select,
  unplaced,
  type Placement,
  type Preference,
  type Selection,
} from '../placement/placement.js';
import { NO_PREFERENCE, preferenceFor, withPreference } from '../placement/preference.js';
import type { Context } from '../rule.js';
import { ofClassOs, type HandlerUse } from './handler-use.js';

const CLASS_NAME_PATH = ['spec', 'runtimeClassName'];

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
  readonly preference: Preference;
  /** What would keep the pod off the platforms that cannot run it, whether or not the webhook can add it. */
  readonly advice: Placement;
  /** What the webhook adds, and so the scheduling that the pod ends with. */
  readonly placement: Placement;
  /** The node that `nodeName` names, if it is known. */
  readonly node: Node | undefined;
  readonly #start: Selection;
  /** The placement under `mode: enforce`. Under another mode, the rules take it that its additions are made by hand. */
  readonly #expected: Placement;
  #fitting: readonly NodeGroup[] | undefined;

  /** Throws OverBudget, as its methods do, where the pod is too costly to judge. */
  constructor(
    readonly pod: Pod,
    readonly passage: Passage,
    private readonly context: Context,
  ) {
    const { classes, nodes } = context.view;
    const runtimeClass = pod.className === undefined ? undefined : classes.get(pod.className);
    const complete = (own: Scheduling): Scheduling =>
      withServedResources(runtimeClass ? mergeScheduling(own, runtimeClass.scheduling) : own, context);
    this.runtimeClass = runtimeClass;
    this.needs = new Needs(pod, runtimeClass, context, this.budget);
    const inWebhook = passage.knowsMore ? asInWebhook(pod, context) : context;
    this.webhookNeeds = inWebhook === context ? this.needs : new Needs(pod, runtimeClass, inWebhook, this.budget);
    this.authored = authoredOf(pod, runtimeClass?.scheduling.nodeSelector);
    this.current = complete(pod.scheduling);
    this.scheduling = this.authored.scheduling === pod.scheduling ? this.current : complete(this.authored.scheduling);
    this.node = pod.nodeName === undefined ? undefined : nodes.get(pod.nodeName);

    const isPlaceable = passage.isInScope && !passage.isFinal && !hasItsNode(pod);
    this.preference = isPlaceable && passage.isPatched ? this.#preference() : NO_PREFERENCE;
    // The webhook replaces an earlier placement. Where it will not see the pod again, that placement stays.
    const own = passage.isPatched ? withPreference(this.scheduling, this.preference) : this.current;
    this.#start = select(own, this.budget, context);
    this.advice = place(this.#start, this.#candidate(this.needs), context);
    if (!isPlaceable) this.#expected = unplaced(this.#start);
    else {
      const isAlike = this.webhookNeeds === this.needs;
      const placed = isAlike ? this.advice : place(this.#start, this.#candidate(this.webhookNeeds), context);
      this.#expected = passage.isPatched ? this.#excludeLacking(placed) : placed;
    }
    this.placement = passage.isPatched || !isPlaceable ? this.#expected : unplaced(this.#start);
  }

  get handler(): string {
    return this.needs.handler;
  }

  get target(): Target {
    return this.needs.target;
  }

  /** The nodes and pools that the pod can land on once it is placed, whether or not they are Ready and uncordoned. */
  fitting(): readonly NodeGroup[] {
    if (this.pod.nodeName !== undefined) return this.node ? [groupOfOne(this.node)] : [];
    // Another rule tells the author what a class's pod still lacks, so the rest take that advice as followed.
    const isAdvised = this.runtimeClass && (this.isDaemonSet || this.lacksClassPlacement());
    return (this.#fitting ??= reachable(isAdvised ? this.advice : this.#expected));
  }

  peers(): readonly NodeGroup[] {
    return this.runtimeClass ? ofClassOs(this.fitting(), this.target, this.handler) : [];
  }

  /** It is the template of a DaemonSet, and not one of its pods. */
  get isDaemonSet(): boolean {
    return this.pod.ofDaemonSet && this.pod.kind !== 'Pod';
  }

  /** The advice as it should be written into the pod's manifest. */
  adviceForManifest(): Placement {
    return forManifest(this.advice, this.#start, this.#candidate(this.needs), this.context);
  }

  /** The placement of a new pod from the same template, which has none of this pod's exclusions. */
  afresh(): Placement {
    const { terms, exclusions } = this.authored;
    if (exclusions.length === 0 || !this.passage.isPatched) return this.placement;
    const left = removeFromTerms(terms, exclusions);
    const start = select({ ...this.#start.scheduling, terms: left && readTerms(left) }, this.budget, this.context);
    return this.#excludeLacking(
      place(start, { ...this.#candidate(this.webhookNeeds), hasExclusions: false }, this.context),
    );
  }

  /** The pod reaches some nodes, or did before it was placed, and its images' manifests suit none of them. */
  suitsNoNode(): boolean {
    const { webhookNeeds } = this;
    if (webhookNeeds.images.length === 0 || this.context.view.nodes.size === 0) return false;
    const nodes = this.fitting().length > 0 || hasItsNode(this.pod) ? this.fitting() : reachable(this.#start);
    return nodes.length > 0 && !nodes.some(({ sample }) => webhookNeeds.runsOnNode(sample, 'image'));
  }

  /** The pod has reached validation without what its class alone would have given it. */
  lacksClassPlacement(): boolean {
    const { pod, passage, advice, authored } = this;
    if (!passage.isFinal || hasItsNode(pod)) return false;
    // Two replicas may know different things of an image, so a part that the first has placed is left alone.
    return advice.additions.some(
      (addition) => isOfClass(addition) && !authored.record?.additions.some(({ part }) => part === addition.part),
    );
  }

  /** The value that the class's nodeSelector has for a key, where the pod asks for another. */
  clash(key: string): string | undefined {
    const ofClass = this.runtimeClass?.scheduling.nodeSelector.get(key);
    return ofClass === this.scheduling.nodeSelector.get(key) ? undefined : ofClass;
  }

  /** A registry that is down, that refuses our login or that answered only after /mutate must not get the pod refused. */
  missedImages(): boolean {
    const { needs, passage, advice, context } = this;
    return (
      needs.isStale ||
      needs.unread.some(({ image }) => context.unreadImages?.includes(image) === true || isAsked(image, context)) ||
      (passage.isFinal && advice.additions.some(({ source }) => source === 'image'))
    );
  }

  /** A selector entry that comes from the class is for the class's owner to fix. */
  inherits(key: string): boolean {
    const ofClass = this.runtimeClass?.scheduling.nodeSelector.get(key);
    return ofClass !== undefined && ofClass === this.scheduling.nodeSelector.get(key);
  }

  #candidate(needs: Needs): Candidate {
    const { additions, exclusions } = this.authored;
    const earlier = this.passage.isPatched ? additions : undefined;
    return { needs, isGated: this.pod.isGated, earlier, hasExclusions: exclusions.length > 0 };
  }

  #preference(): Preference {
    const { pod, context, authored } = this;
    if (context.config.pods.preferArchitecture === undefined) return NO_PREFERENCE;
    // Without the placement annotation, a preference could not be withdrawn.
    if (!authored.record && annotationRoom(pod.annotations, LONGEST_RECORD) < LONGEST_RECORD) return NO_PREFERENCE;
    const ours = indexOfPreferred(pod.spec, authored.preference.prefers);
    const own = preferredOf(pod.spec).filter((_, index) => index !== ours);
    return preferenceFor(this.webhookNeeds, this.scheduling, own, context);
  }

  #excludeLacking(placement: Placement): Placement {
    const { pod, handler, budget, context } = this;
    if (handler === '' || context.config.pods.placeByHandler === false) return placement;
    return excludeLacking(placement, pod, handler, budget, context);
  }
}
