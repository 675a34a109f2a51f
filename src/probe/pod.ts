// The pod that tries a class on a node. The node creates its sandbox, and then finds that it has no image to run.
import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../kube/json.js';
import { IGNORE_LABEL, OS_LABEL } from '../kube/names.js';
import type { ClassOnNode } from './choose-nodes.js';

export const PROBE_LABEL = 'runtimefit.dev/probe';

/** A pod outlives its time-out by this long, so that it expires only if the command that made it is gone. */
const GRACE_SECONDS = 30;

export interface PodSettings {
  readonly namespace: string;
  readonly image: string;
  /** How long a node may take to answer, in seconds. */
  readonly timeout: number;
}

export function probePod({ runtimeClass, node }: ClassOnNode, { namespace, image, timeout }: PodSettings): JsonObject {
  // The restricted Pod Security level requires these settings on Linux, and the API server forbids them on Windows.
  const linuxOnly = {
    allowPrivilegeEscalation: false,
    capabilities: { drop: ['ALL'] },
    readOnlyRootFilesystem: true,
  };
  const isWindows = node.os === 'windows';
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      // With a name of our choosing, the pod can be deleted even if the answer to its creation is lost.
      name: `runtimefit-probe-${randomUUID().slice(0, 8)}`,
      namespace,
      // Our own webhook might refuse the pod for the very fault under test, and a mesh's containers would really run.
      labels: { [PROBE_LABEL]: 'true', [IGNORE_LABEL]: 'true', 'sidecar.istio.io/inject': 'false' },
      annotations: { 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      nodeName: node.name,
      runtimeClassName: runtimeClass.name,
      os: isWindows || node.os === 'linux' ? { name: node.os } : undefined,
      // EKS gives a Windows pod an address only if it selects that OS.
      nodeSelector: isWindows ? { [OS_LABEL]: 'windows' } : undefined,
      // A pod that names its node bypasses the scheduler, so only the taints that evict pods concern it.
      tolerations: node.taints
        .filter(({ effect }) => effect === 'NoExecute')
        .map(({ key, effect }) => ({ key, effect, operator: 'Exists' })),
      restartPolicy: 'Never',
      activeDeadlineSeconds: Math.ceil(timeout) + GRACE_SECONDS,
      terminationGracePeriodSeconds: 0,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext: { runAsNonRoot: true, seccompProfile: isWindows ? undefined : { type: 'RuntimeDefault' } },
      containers: [
        {
          name: 'probe',
          image,
          imagePullPolicy: 'Never',
          // No image has this program, so nothing runs even if the node has the image that --image names.
          command: ['/runtimefit-probe-runs-nothing'],
          // Quotas and policies often refuse a container without these. The limits leave room for a sandbox like gVisor's.
          resources: { requests: { cpu: '10m', memory: '16Mi' }, limits: { cpu: '500m', memory: '256Mi' } },
          securityContext: isWindows ? undefined : linuxOnly,
        },
      ],
    },
  };
}
