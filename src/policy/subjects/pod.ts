import { buildOfImage } from '../../images/tagged.js';
import { asName, asObject } from '../../kube/json.js';
import { groupOfOne, type NodeGroup } from '../../kube/node-index.js';
import type { Node } from '../../kube/node.js';
import { hasItsNode, type Container, type Pod } from '../../kube/pod.js';
import type { RuntimeClass } from '../../kube/runtime-class.js';
import { fits, mergeScheduling, type Scheduling } from '../../kube/scheduling.js';
import type { Build } from '../../windows/releases.js';
import { isWindows, type Target } from '../../windows/target.js';
import { classTarget } from './class-target.js';
import { ofClassOs, type HandlerUse } from '../rules/handlers/handler-use.js';
import { place, unplaced, type Candidate, type Placement } from '../placement/place.js';
import type { Context } from '../rule.js';
import type { Stage } from '../stage.js';

const CLASS_NAME_PATH = ['spec', 'runtimeClassName'];

export interface Tagged {
  readonly container: Container;
  readonly build: Build;
}

function taggedContainers({ containers }: Pod, { config }: Context): Tagged[] {
  const tagged: Tagged[] = [];
  for (const container of containers) {
    const build = buildOfImage(container.image, config.windows.releases);
    if (build !== undefined) tagged.push({ container, build });
  }
  return tagged;
}

/** A pod or a template with its class, and what follows from the two. */
export class PodSubject implements Candidate, HandlerUse {
  readonly handler: string;
  readonly handlerPath = CLASS_NAME_PATH;
  readonly target: Target;
  readonly scheduling: Scheduling;
  readonly specOs: string | undefined;
  readonly hostProcess: boolean;
  readonly tagged: readonly Tagged[];
  readonly tagBuilds: readonly Build[];
  readonly placement: Placement;
  /** The node that `nodeName` names, if it is known. */
  readonly node: Node | undefined;
  readonly #context: Context;
  #fitting: readonly NodeGroup[] | undefined;

  constructor(
    readonly pod: Pod,
    readonly runtimeClass: RuntimeClass,
    readonly stage: Stage,
    context: Context,
  ) {
    this.#context = context;
    this.handler = runtimeClass.handler;
    this.target = classTarget(runtimeClass, context.config);
    this.scheduling = mergeScheduling(pod.scheduling, runtimeClass.scheduling);
    this.specOs = asName(asObject(pod.spec.os).name);
    this.hostProcess = pod.hostProcess;
    this.tagged = this.hasWindowsBuild ? taggedContainers(pod, context) : [];
    this.tagBuilds = [...new Set(this.tagged.map(({ build }) => build))];
    this.node = pod.nodeName === undefined ? undefined : context.view.nodes.get(pod.nodeName);
    const fixed = hasItsNode(pod) && isWindows(this.target);
    this.placement = fixed ? unplaced('has-its-node', this.scheduling) : place(this, context);
  }

  /** Its containers depend on the Windows build. A HostProcess container runs on any. */
  get hasWindowsBuild(): boolean {
    return this.target.containerOs?.value === 'windows' && !this.hostProcess;
  }

  /** The nodes that it fits once it is placed, available or not. */
  fitting(): readonly NodeGroup[] {
    if (this.pod.nodeName !== undefined) return this.node ? [groupOfOne(this.node)] : [];
    const { scheduling } = this.placement;
    return (this.#fitting ??= this.#context.view.nodes
      .groups(scheduling)
      .filter(({ sample }) => fits(scheduling, sample)));
  }

  peers(): readonly NodeGroup[] {
    return ofClassOs(this.fitting(), this.target, this.handler);
  }

  /** The value that the class's nodeSelector has for a key, where the pod asks for another. */
  clash(key: string): string | undefined {
    const ofClass = this.runtimeClass.scheduling.nodeSelector.get(key);
    return ofClass === this.scheduling.nodeSelector.get(key) ? undefined : ofClass;
  }

  /** A selector entry that comes from the class is for the class's owner to fix. */
  inherits(key: string): boolean {
    return this.runtimeClass.scheduling.nodeSelector.has(key) && this.clash(key) === undefined;
  }
}
