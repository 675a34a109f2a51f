import { asLabels, asName, asObject, isObject, type JsonObject, type Labels } from './json.js';
import { nameOf } from './object.js';
import type { Path } from './path.js';
import type { Scheduling } from './scheduling.js';
import { readTolerations } from './taint.js';

export interface RuntimeClass {
  readonly name: string;
  /** This is empty if the handler is missing or is not a string. */
  readonly handler: string;
  readonly annotations: Labels;
  readonly scheduling: Scheduling;
  /** The quantities of `overhead.podFixed`. Undefined where the class has no overhead. */
  readonly overhead: Labels | undefined;
  /** v1alpha1 keeps its fields under `spec`, and there an empty handler means the node's default. */
  readonly isAlpha: boolean;
  readonly handlerPath: Path;
  readonly schedulingPath: Path;
}

export function readRuntimeClass(object: JsonObject): RuntimeClass {
  const isAlpha = object.apiVersion === 'node.k8s.io/v1alpha1';
  const body = isAlpha ? asObject(object.spec) : object;
  const { nodeSelector, tolerations } = asObject(body.scheduling);
  return {
    name: nameOf(object),
    handler: asName(isAlpha ? body.runtimeHandler : body.handler) ?? '',
    annotations: asLabels(asObject(object.metadata).annotations),
    scheduling: { nodeSelector: asLabels(nodeSelector), terms: undefined, tolerations: readTolerations(tolerations) },
    overhead: isObject(body.overhead) ? asLabels(body.overhead.podFixed) : undefined,
    isAlpha,
    handlerPath: isAlpha ? ['spec', 'runtimeHandler'] : ['handler'],
    schedulingPath: isAlpha ? ['spec', 'scheduling'] : ['scheduling'],
  };
}
