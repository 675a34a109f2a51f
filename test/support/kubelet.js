// The statuses and events that a kubelet writes. `npm run test:node` checks their key words against a real one.

const SANDBOX = `"${'5a'.repeat(32)}"`;
const STARTING = `failed to start sandbox ${SANDBOX}: failed to create containerd task`;

const sandboxError = (before, words, after = '') => ({
  words,
  message: `Failed to create pod sandbox: rpc error: code = Unknown desc = ${before}${words}${after}`,
});

/** By handler, as containerd 2.1 gave them. `words` is the part that containerd 1.7 gave too. */
export const SANDBOX_ERRORS = {
  runsc: sandboxError(`unable to get OCI runtime for sandbox ${SANDBOX}: `, 'no runtime for "runsc" is configured'),
  kata: sandboxError(
    `${STARTING}: failed to start shim: failed to resolve runtime path: runtime "io.containerd.kata.v2" `,
    'binary not installed "containerd-shim-kata-v2"',
    ': file does not exist',
  ),
  nvidia: sandboxError(
    `${STARTING}: failed to create shim task: OCI runtime create failed: unable to retrieve OCI runtime error (open /run/containerd/io.containerd.runtime.v2.task/k8s.io/${'5a'.repeat(32)}/log.json: no such file or directory): `,
    'fork/exec /usr/bin/nvidia-container-runtime: no such file or directory',
  ),
};

/** Errors that were not seen on the test's node. They follow public reports and the runtimes' source. */
export const OTHER_ERRORS = {
  docker: sandboxError('', 'RuntimeHandler "runsc" not supported'),
  crio: sandboxError('', 'failed to find runtime handler runsc from runtime list map[crun:0xc0001 runc:0xc0002]'),
  network: sandboxError(
    `failed to setup network for sandbox ${SANDBOX}: `,
    'plugin type="calico" failed (add): no address for the pod runsc-kata-nvidia: fork/exec /opt/cni/bin/ipam: no such file or directory',
  ),
  windows: sandboxError(
    'failed to create shim task: hcs::CreateComputeSystem: ',
    'The container operating system does not match the host operating system.',
  ),
};

export const NO_PLATFORM = `rpc error: code = NotFound desc = get image config descriptor: no match for platform in manifest sha256:${'84'.repeat(32)}: not found`;

/** The status of a pod whose only container has this state. */
export function podStatus(state, { sandbox = true, name = 'app', ...rest } = {}) {
  return {
    phase: state.running ? 'Running' : 'Pending',
    conditions: [{ type: 'PodReadyToStartContainers', status: sandbox ? 'True' : 'False' }],
    containerStatuses: [{ name, image: 'image', imageID: '', ready: false, restartCount: 0, state }],
    ...rest,
  };
}

export const STATUSES = {
  running: podStatus({ running: {} }),
  noSandbox: podStatus({ waiting: { reason: 'ContainerCreating' } }, { sandbox: false }),
  neverPull: podStatus({ waiting: { reason: 'ErrImageNeverPull' } }),
  noPlatform: podStatus({
    waiting: { reason: 'ImagePullBackOff', message: `Back-off pulling image "image": ErrImagePull: ${NO_PLATFORM}` },
  }),
  wrongOs: {
    phase: 'Failed',
    reason: 'PodOSNotSupported',
    message: "Pod was rejected: Failed to admit pod as the OS field doesn't match node OS",
  },
};

let events = 0;

/** A warning about a pod. By default it says that the pod's sandbox could not be created. */
export function eventAbout({ metadata: { name, namespace, uid } }, message, { fieldPath, ...rest } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Event',
    metadata: { name: `${name}.${++events}`, namespace },
    involvedObject: { apiVersion: 'v1', kind: 'Pod', name, namespace, uid, fieldPath },
    type: 'Warning',
    reason: 'FailedCreatePodSandBox',
    count: 1,
    message,
    ...rest,
  };
}
