import type { JsonObject } from '../../kube/json.js';
import type { NodeGroup } from '../../kube/node-index.js';
import type { Path } from '../../kube/path.js';
import { readRuntimeClass, type RuntimeClass } from '../../kube/runtime-class.js';
import { fits, isSelected } from '../../kube/scheduling.js';
import type { Target } from '../../windows/target.js';
import { classTarget } from './class-target.js';
import { ofClassOs, type HandlerUse } from '../rules/handlers/handler-use.js';
import { place, type Placement } from '../placement/place.js';
import type { Context } from '../rule.js';

/** The placement of a pod that asks for nothing but this class. */
export function placeClass(runtimeClass: RuntimeClass, context: Context): Placement {
  const { handler, scheduling } = runtimeClass;
  const target = classTarget(runtimeClass, context.config);
  return place({ target, handler, scheduling, specOs: undefined, hostProcess: false, tagBuilds: [] }, context);
}

/** A RuntimeClass under review, and the nodes that its pods would have. */
export class ClassSubject implements HandlerUse {
  readonly runtimeClass: RuntimeClass;
  readonly old: RuntimeClass | undefined;
  readonly handler: string;
  readonly handlerPath: Path;
  readonly target: Target;
  readonly placement: Placement;
  /** Taints aside. */
  readonly selected: readonly NodeGroup[];
  readonly fitting: readonly NodeGroup[];

  constructor(
    readonly object: JsonObject,
    oldObject: JsonObject | undefined,
    context: Context,
  ) {
    this.runtimeClass = readRuntimeClass(object);
    this.old = oldObject && readRuntimeClass(oldObject);
    this.handler = this.runtimeClass.handler;
    this.handlerPath = this.runtimeClass.handlerPath;
    this.target = classTarget(this.runtimeClass, context.config);
    this.placement = placeClass(this.runtimeClass, context);
    const { scheduling } = this.placement;
    this.selected = context.view.nodes.groups(scheduling).filter(({ sample }) => isSelected(scheduling, sample));
    this.fitting = this.selected.filter(({ sample }) => fits(scheduling, sample));
  }

  /** Where it tolerates none of the nodes that it selects, its pods bring the tolerations. */
  peers(): readonly NodeGroup[] {
    const peers = ofClassOs(this.fitting, this.target, this.handler);
    return peers.length > 0 ? peers : ofClassOs(this.selected, this.target, this.handler);
  }

  selectorPath(key: string): Path {
    return [...this.runtimeClass.schedulingPath, 'nodeSelector', key];
  }
}
