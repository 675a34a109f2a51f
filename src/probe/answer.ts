// Reads a node's answer from the status and the events of a probe's pod.
import { asObject, asText, type JsonObject } from '../kube/json.js';
import { SANDBOX_FAILED, hasEnded, hasSandbox, sandboxError, type PodEvent } from '../kube/pod-state.js';
import { handlerError, isNetworkError } from '../kube/runtime-errors.js';

export interface Answer {
  /** `no-answer` means that the time ran out. `unknown` means that something else kept the class from being tried. */
  readonly result: 'works' | 'fails' | 'no-answer' | 'unknown';
  /** The runtime's own words for a failure, or else the reason why there is no verdict. It is empty if the class works. */
  readonly message: string;
}

export function unknown(message: string): Answer {
  return { result: 'unknown', message };
}

/** Drops what the kubelet and gRPC put in front of the runtime's words, and the sandbox's ID. */
function runtimeWords(message: string): string {
  return message.replace(/^[^]*?rpc error: code = \w+ desc = /, '').replace(/ "[0-9a-f]{64}"/g, '');
}

/** Returns undefined while the node has yet to answer. With `isLastLook`, a single failure is taken as the answer. */
export function answerOf(
  pod: JsonObject,
  events: readonly PodEvent[],
  handler: string,
  isLastLook: boolean,
): Answer | undefined {
  if (hasSandbox(pod)) return { result: 'works', message: '' };
  if (hasEnded(pod)) {
    const { reason, message } = asObject(pod.status);
    return unknown(`the node ended the pod without trying the handler (${asText(reason)}): ${asText(message)}`);
  }
  const error = sandboxError(pod, events);
  if (error === undefined) return undefined;
  // Any other error may be a passing one, such as a slow pull of the sandbox image, so the kubelet gets a second try.
  const tries = events.reduce((sum, { reason, count }) => sum + (reason === SANDBOX_FAILED ? count : 0), 0);
  if (handlerError(error, handler) === undefined && tries < 2 && !isLastLook) return undefined;
  return isNetworkError(error)
    ? unknown(`the node could not set up the pod's network, so the handler is untested: ${runtimeWords(error)}`)
    : { result: 'fails', message: runtimeWords(error) };
}
