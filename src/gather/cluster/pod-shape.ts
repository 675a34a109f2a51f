// The fields of a pod that decide where it can run. The pods of one template agree on all of them.
import { asList, asObject, at, isAbsent, type JsonObject } from '../../kube/json.js';
import { IGNORE_LABEL } from '../../kube/names.js';
import { beforeBinding, controllerOf } from '../../kube/pod.js';
import type { Config } from '../../policy/config.js';

function windowsPart(securityContext: unknown): JsonObject | undefined {
  const { windowsOptions } = asObject(securityContext);
  return isAbsent(windowsOptions) ? undefined : { windowsOptions };
}

function containerShapes(containers: unknown): JsonObject[] {
  return asList(containers).map((container) => {
    const { name, image, resources, restartPolicy, securityContext } = asObject(container);
    return { name, image, resources, restartPolicy, securityContext: windowsPart(securityContext) };
  });
}

const ANNOTATIONS = new Set(['kubernetes.io/config.mirror', 'module.wasm.image/variant', 'run.oci.handler']);

/** Network plugins and controllers give each pod annotations of its own, and no rule reads those. */
function annotationsRead(annotations: JsonObject, { pods }: Config): JsonObject {
  const isRead = (key: string): boolean =>
    key.startsWith('runtimefit.dev/') || ANNOTATIONS.has(key) || pods.handlerAnnotations.has(key);
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => isRead(key)));
}

/**
 * A pod or pod template with only the fields that placement and the rules read, apart from `nodeName` and the status.
 * It is small enough to keep for every workload, and pods with equal shapes need to be judged only once.
 */
export function shapeOf(pod: JsonObject, config: Config): { metadata: JsonObject; spec: JsonObject } {
  const { labels, annotations } = asObject(pod.metadata);
  const spec = asObject(pod.spec);
  const { runtimeClassName, os, nodeSelector, tolerations, overhead, schedulingGates, hostNetwork } = spec;
  const { nodeAffinity } = asObject(spec.affinity);
  return {
    metadata: {
      labels: { [IGNORE_LABEL]: asObject(labels)[IGNORE_LABEL] },
      annotations: annotationsRead(asObject(annotations), config),
    },
    spec: {
      runtimeClassName,
      os,
      nodeSelector,
      affinity: isAbsent(nodeAffinity) ? undefined : { nodeAffinity },
      tolerations,
      overhead,
      schedulingGates,
      hostNetwork,
      securityContext: windowsPart(spec.securityContext),
      initContainers: containerShapes(spec.initContainers),
      containers: containerShapes(spec.containers),
    },
  };
}

/** Every container of the pod has started, which proves that its node can run it. */
export function isRunning(pod: JsonObject): boolean {
  const { phase, containerStatuses } = asObject(pod.status);
  return phase === 'Running' && asList(containerStatuses).every((status) => at(status, ['state', 'running']));
}

/** The pod's author wrote its nodeName. In a file, a pod with a controller or a status is taken to have been bound. */
export function namesItsNode(pod: JsonObject): boolean {
  if (asObject(pod.spec).nodeName === undefined) return false;
  if (asObject(pod.metadata).uid !== undefined) return beforeBinding(pod) === pod;
  return pod.status === undefined && controllerOf(pod) === undefined;
}

/** A stored pod as it was before the scheduler bound it. Any other object is returned as it is. */
export function unbound(pod: JsonObject): JsonObject {
  const spec = asObject(pod.spec);
  return spec.nodeName === undefined || namesItsNode(pod) ? pod : { ...pod, spec: { ...spec, nodeName: undefined } };
}
