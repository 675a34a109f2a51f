// The fields of a pod that decide where it can run. The pods of one template agree on all of them.
import { asList, asObject, isAbsent, type JsonObject } from '../kube/json.js';
import { IGNORE_LABEL } from '../kube/names.js';
import type { Config } from '../policy/config.js';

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

/** Network plugins and controllers give each pod annotations of its own, and no rule reads those. */
function annotationsRead(annotations: JsonObject, { pods }: Config): JsonObject {
  const isRead = (key: string): boolean =>
    key.startsWith('runtimefit.dev/') || key === 'kubernetes.io/config.mirror' || pods.handlerAnnotations.has(key);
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
