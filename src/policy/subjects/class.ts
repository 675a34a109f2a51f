import { Budget } from '../../kube/budget.js';
import type { JsonObject } from '../../kube/json.js';
import type { NodeGroup } from '../../kube/node-group.js';
import { isCertain } from '../../kube/node.js';
import type { Path } from '../../kube/path.js';
import { readRuntimeClass, type RuntimeClass } from '../../kube/runtime-class.js';
import type { Target } from '../../windows/target.js';
import { ofClassOs, type HandlerUse } from './handler-use.js';
import { Needs } from '../needs/needs.js';
import { place } from '../placement/place.js';
import { reachable, select, type Placement } from '../placement/placement.js';
import type { Context } from '../rule.js';

/** What a pod needs that asks for nothing but this class. Only administrators write classes, so there is no budget. */
export function classNeeds(runtimeClass: RuntimeClass, context: Context): Needs {
  return new Needs(undefined, runtimeClass, context, new Budget(Infinity));
}

/** The placement of a pod that asks for nothing but this class. */
export function placeClass(runtimeClass: RuntimeClass, context: Context, budget = new Budget(Infinity)): Placement {
  const start = select(runtimeClass.scheduling, budget, context);
  return place(start, { needs: classNeeds(runtimeClass, context), isGated: false }, context);
}

/** A RuntimeClass under review, and the nodes that its pods would have. */
export class ClassSubject implements HandlerUse {
  readonly runtimeClass: RuntimeClass;
  readonly old: RuntimeClass | undefined;
  readonly handler: string;
  readonly handlerPath: Path;
  readonly needs: Needs;
  readonly target: Target;
  readonly placement: Placement;
  /** The nodes and pools that its placement selects, whether or not it tolerates their taints. */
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
    this.needs = classNeeds(this.runtimeClass, context);
    this.target = this.needs.target;
    this.placement = placeClass(this.runtimeClass, context);
    this.selected = this.placement.selected.filter(({ sample }) => isCertain(sample));
    this.fitting = reachable(this.placement);
  }

  /** If the class tolerates none of the nodes that it selects, we assume that its pods have tolerations of their own. */
  peers(): readonly NodeGroup[] {
    const peers = ofClassOs(this.fitting, this.target, this.handler);
    return peers.length > 0 ? peers : ofClassOs(this.selected, this.target, this.handler);
  }

  selectorPath(key: string): Path {
    return [...this.runtimeClass.schedulingPath, 'nodeSelector', key];
  }
}
