// The fields of a pod that decide where it can run. The pods of one template agree on all of them.
import { startFieldsOf } from '../../images/programs/start.js';
import { asList, asObject, at, isAbsent, isObject, type JsonObject } from '../../kube/json.js';
import { IGNORE_LABEL, OS_LABEL } from '../../kube/names.js';
import { beforeBinding, controllerOf, isVolumeClaim } from '../../kube/pod.js';
import type { Config } from '../../policy/config.js';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const ANNOTATIONS = new Set(['kubernetes.io/config.mirror', 'module.wasm.image/variant', 'run.oci.handler']);

function windowsPart(securityContext: unknown): JsonObject | undefined {
  const { windowsOptions } = asObject(securityContext);
  return isAbsent(windowsOptions) ? undefined : { windowsOptions };
}

function containerShapes(containers: unknown, withPrograms: boolean): JsonObject[] {
  return asList(containers).map((item) => {
    const container = asObject(item);
    const { name, image, imagePullPolicy, resources, restartPolicy } = container;
    const securityContext = windowsPart(container.securityContext);
    const shape = { name, image, imagePullPolicy, resources, restartPolicy, securityContext };
    return withPrograms ? { ...shape, ...startFieldsOf(container) } : shape;
  });
}

/** A list of which the rules ask only whether it is empty. */
function anyOf(list: unknown): JsonObject[] | undefined {
  return asList(list).length > 0 ? [{}] : undefined;
}

/** Each pod of a StatefulSet names its own claim, so names are left out. Every volume keeps its index. */
function volumeShapes(volumes: unknown): JsonObject[] | undefined {
  const isRead = (volume: unknown): boolean => isVolumeClaim(volume) || isObject(asObject(volume).image);
  if (!asList(volumes).some(isRead)) return undefined;
  return asList(volumes).map((volume) =>
    isVolumeClaim(volume) ? { persistentVolumeClaim: {} } : { image: asObject(volume).image },
  );
}

/** An affinity that no rule reads is kept empty, because a patch must add to it and not replace it. */
function affinityShape(affinity: unknown): JsonObject | undefined {
  if (!isObject(affinity)) return undefined;
  const terms = anyOf(asObject(affinity.podAffinity)[REQUIRED]);
  return { nodeAffinity: affinity.nodeAffinity, podAffinity: terms && { [REQUIRED]: terms } };
}

/** Network plugins and controllers give each pod annotations of its own, and no rule reads those. */
function annotationsRead(annotations: unknown, { pods }: Config): JsonObject | undefined {
  if (!isObject(annotations)) return undefined;
  const isRead = (key: string): boolean =>
    key.startsWith('runtimefit.dev/') || ANNOTATIONS.has(key) || pods.handlerAnnotations.has(key);
  return Object.fromEntries(Object.entries(annotations).filter(([key]) => isRead(key)));
}

/**
 * A pod or pod template with only the fields that placement and the rules read, apart from its identity, its owner, its
 * `nodeName` and its status. It is small enough to keep for every workload, and pods with equal shapes need to be judged
 * only once.
 *
 * @param withPrograms Also keeps what says which program each container starts, which only `--binaries` reads.
 */
export function shapeOf(
  pod: JsonObject,
  config: Config,
  withPrograms = false,
): { metadata: JsonObject; spec: JsonObject } {
  const metadata = asObject(pod.metadata);
  const labels = asObject(metadata.labels);
  const spec = asObject(pod.spec);
  const { runtimeClassName, os, nodeSelector, tolerations, overhead, schedulingGates, hostNetwork } = spec;
  return {
    metadata: {
      labels: { [IGNORE_LABEL]: labels[IGNORE_LABEL], [OS_LABEL]: labels[OS_LABEL] },
      annotations: annotationsRead(metadata.annotations, config),
    },
    spec: {
      runtimeClassName,
      os,
      nodeSelector,
      affinity: affinityShape(spec.affinity),
      tolerations,
      overhead,
      schedulingGates,
      hostNetwork,
      resourceClaims: anyOf(spec.resourceClaims),
      volumes: volumeShapes(spec.volumes),
      securityContext: windowsPart(spec.securityContext),
      initContainers: containerShapes(spec.initContainers, withPrograms),
      containers: containerShapes(spec.containers, withPrograms),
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
