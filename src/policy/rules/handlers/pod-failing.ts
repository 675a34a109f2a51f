import { asList, asName, asObject, asText, at, type JsonObject } from '../../../kube/json.js';
import { BUILD_LABEL, OS_LABEL } from '../../../kube/names.js';
import { clip, printable, quote } from '../../../text/quote.js';
import { type Context, type Fault, type Rule } from '../../rule.js';
import { latest, sandboxError, type PodEvent } from '../../../kube/pod-state.js';
import { handlerError, platformError, programError, windowsBuildError } from '../../../kube/runtime-errors.js';

/** A stored pod, with its status, and the events about it. */
export interface ObservedPod {
  readonly pod: JsonObject;
  readonly events: readonly PodEvent[];
}

const CONTAINER_LISTS = [
  ['initContainers', 'initContainerStatuses'],
  ['containers', 'containerStatuses'],
] as const;

function says(pod: JsonObject, words: string): string {
  return `the node ${quote(asText(at(pod, ['spec', 'nodeName'])))} says '${printable(clip(words, 100))}'`;
}

function* osFault({ pod }: ObservedPod): Generator<Fault> {
  if (asObject(pod.status).reason !== 'PodOSNotSupported') return;
  // The kubelet gives the same reason for a pod whose own kubernetes.io/os label names another OS.
  const declared = asName(at(pod, ['spec', 'os', 'name']));
  const os = declared ?? asText(at(pod, ['metadata', 'labels', OS_LABEL]));
  yield {
    path: declared === undefined ? ['metadata', 'labels', OS_LABEL] : ['spec', 'os', 'name'],
    value: os,
    message: `${says(pod, 'PodOSNotSupported')}, because the scheduler ignores this field. Add ${OS_LABEL}: ${quote(os)} to the nodeSelector, and delete the failed pod`,
  };
}

function* sandboxFault({ pod, events }: ObservedPod, { view }: Context): Generator<Fault> {
  const error = sandboxError(pod, events);
  if (error === undefined) return;
  const className = asName(at(pod, ['spec', 'runtimeClassName']));
  const handler = view.classes.get(className ?? '')?.handler;
  const path = className === undefined ? ['spec'] : ['spec', 'runtimeClassName'];
  const ofHandler = handler && handlerError(error, handler);
  const ofImage = windowsBuildError(error) ?? platformError(error);
  if (ofHandler) {
    const advice = `Install the runtime of the handler ${quote(handler)} there, or keep the class off that node with scheduling.nodeSelector`;
    yield { path, value: handler, message: `the pod cannot start: ${says(pod, ofHandler)}. ${advice}` };
  } else if (ofImage) {
    const advice = "Set a sandbox (pause) image that suits the node in its container runtime's configuration";
    yield { path, value: 'sandbox image', message: `the pod's sandbox cannot start: ${says(pod, ofImage)}. ${advice}` };
  }
}

/** What has been said about a container that is neither running nor complete. */
function complaints(status: JsonObject, events: readonly PodEvent[]): string {
  const { waiting, terminated } = asObject(status.state);
  if ((waiting === undefined && terminated === undefined) || asObject(terminated).exitCode === 0) return '';
  const said = [waiting, terminated, waiting && at(status, ['lastState', 'terminated'])];
  // Some kubelets say no more than "Back-off pulling image" in the status, and leave the cause to an event.
  const isBackingOff = asObject(waiting).reason === 'ImagePullBackOff';
  const pulls = events.filter(
    ({ container, message }) => container === status.name && message.startsWith('Failed to pull'),
  );
  return [...said, isBackingOff && latest(pulls)].map((state) => asText(asObject(state).message)).join('\n');
}

const CONTAINER_FAILURES = [
  {
    wordsIn: windowsBuildError,
    advice: `Use an image for the node's Windows build, or select the image's build with ${BUILD_LABEL}`,
  },
  {
    wordsIn: platformError,
    advice: "Publish the image for the node's platform, or add a nodeSelector for a platform that the image has",
  },
  {
    wordsIn: programError,
    advice:
      'A program is built for another architecture, or a script lacks its #! line. With --registry --binaries, image-binary-mismatch names such a program',
  },
];

function* containerFaults({ pod, events }: ObservedPod): Generator<Fault> {
  for (const [list, statuses] of CONTAINER_LISTS) {
    for (const status of asList(asObject(pod.status)[statuses]).map(asObject)) {
      const text = complaints(status, events);
      const failure = CONTAINER_FAILURES.find(({ wordsIn }) => wordsIn(text) !== undefined);
      if (!failure) continue;
      const containers = asList(asObject(pod.spec)[list]).map(asObject);
      const index = containers.findIndex(({ name }) => name === status.name);
      if (index < 0) continue;
      const image = asText(containers[index]?.image);
      const message = `${says(pod, failure.wordsIn(text) ?? '')}. ${failure.advice}`;
      yield { path: ['spec', list, index, 'image'], value: image, message };
    }
  }
}

export const podFailing: Rule<ObservedPod> = {
  id: 'pod-failing',
  defaultAction: 'warn',
  summary: "A pod's status or events show that its node cannot run it.",
  *check(observed, context) {
    yield* osFault(observed);
    yield* sandboxFault(observed, context);
    yield* containerFaults(observed);
  },
};
