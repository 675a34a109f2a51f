// The life of a probe's pods: each is created, watched until its node answers, and deleted.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, hasStatus } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { collectionPath } from '../cluster/resources.js';
import type { Progress } from '../gather/progress.js';
import { asObject, asText, type JsonObject } from '../kube/json.js';
import { nameOf } from '../kube/object.js';
import { latest, readEvent, type PodEvent } from '../kube/pod-state.js';
import { causeOf } from '../text/errors.js';
import { answerOf, unknown, type Answer } from './answer.js';
import { PROBE_LABEL, probePod, type PodSettings } from './pod.js';
import { explainRefusal } from './refusal.js';
import type { ClassOnNode } from './choose-nodes.js';

const POLL_MS = 500;
/** How long the API server may be away, as when it restarts. */
const PATIENCE_MS = 90_000;
const INTERRUPTED = unknown('the probe was interrupted');

/** An API server that has just started answers 403 until it has read the roles. Our access was checked beforehand. */
function isOutage(error: unknown): boolean {
  return error instanceof ApiError && (error.status === undefined || error.status === 403 || error.status >= 500);
}

export class Trials {
  /** A message for each pod that could not be deleted. */
  readonly leftovers: string[] = [];
  readonly #pods: string;
  /** When the present outage began. All pods share it, so a lost API server is waited for only once. */
  #outageSince: number | undefined;

  constructor(
    private readonly client: ApiClient,
    private readonly settings: PodSettings,
    private readonly progress: Progress,
    private readonly signal: AbortSignal,
  ) {
    this.#pods = collectionPath('Pod', 'v1', settings.namespace);
  }

  /** Deletes the expired pods of earlier probes that were killed. */
  async deleteExpired(): Promise<void> {
    const selectors = { labelSelector: `${PROBE_LABEL}=true`, fieldSelector: 'status.phase=Failed' };
    for await (const { items } of this.client.list('Pod', this.settings.namespace, selectors)) {
      for (const pod of items) if (asObject(pod.status).reason === 'DeadlineExceeded') await this.#delete(nameOf(pod));
    }
  }

  async run(pair: ClassOnNode): Promise<Answer> {
    if (this.signal.aborted) return INTERRUPTED;
    if (!pair.node.available) return unknown('the node is cordoned or not Ready, so no pod was sent to it');
    const pod = probePod(pair, this.settings);
    let created: JsonObject;
    try {
      // An interruption does not abort this request, or the pod might come into being after its deletion.
      created = await this.client.request('POST', this.#pods, { body: pod });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const isRefused = error.status !== undefined && error.status < 500;
      if (!isRefused) await this.#delete(nameOf(pod));
      return unknown(explainRefusal(error));
    }
    try {
      return await this.#awaitAnswer(created, pair.runtimeClass.handler);
    } catch (error) {
      return this.#afterError(error);
    } finally {
      await this.#delete(nameOf(pod));
    }
  }

  #afterError(error: unknown): Answer {
    if (this.signal.aborted) return INTERRUPTED;
    if (hasStatus(error, 404)) return unknown('something else deleted the pod before the node answered');
    if (error instanceof ApiError) return unknown(error.message);
    throw error;
  }

  async #awaitAnswer(created: JsonObject, handler: string): Promise<Answer> {
    const { signal } = this;
    const path = `${this.#pods}/${nameOf(created)}`;
    const deadline = performance.now() + this.settings.timeout * 1000;
    for (;;) {
      const isLastLook = performance.now() >= deadline;
      const events = await this.#outlastingOutage(() => this.#eventsOf(created), signal);
      const pod = await this.#outlastingOutage(() => this.client.request('GET', path, { signal }), signal);
      const answer = answerOf(pod, events, handler, isLastLook);
      if (answer) return answer;
      if (isLastLook) {
        const last = latest(events);
        const lastWord = last
          ? `The pod's last event was ${last.reason}: ${last.message}`
          : 'Check its kubelet, or raise --timeout';
        return { result: 'no-answer', message: `the node did not answer in ${this.settings.timeout} s. ${lastWord}` };
      }
      await sleep(POLL_MS, undefined, { signal });
    }
  }

  async #eventsOf(pod: JsonObject): Promise<PodEvent[]> {
    const options = { fieldSelector: `involvedObject.uid=${asText(asObject(pod.metadata).uid)}`, signal: this.signal };
    const events: PodEvent[] = [];
    for await (const { items } of this.client.list('Event', this.settings.namespace, options)) {
      events.push(...items.map(readEvent));
    }
    return events;
  }

  async #outlastingOutage<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let since: number | undefined; ;) {
      try {
        const answer = await request();
        this.#outageSince = undefined;
        return answer;
      } catch (error) {
        if (!isOutage(error)) {
          this.#outageSince = undefined;
          throw error;
        }
        since ??= this.#outageSince ??= Date.now();
        if (Date.now() - since > PATIENCE_MS) throw error;
        this.progress('waiting for the API server');
        await sleep(POLL_MS, undefined, { signal });
      }
    }
  }

  async #delete(name: string): Promise<void> {
    try {
      await this.#outlastingOutage(() => this.client.request('DELETE', `${this.#pods}/${name}`));
    } catch (error) {
      if (hasStatus(error, 404)) return;
      this.leftovers.push(
        `the pod ${name} may be left: ${causeOf(error)}. Delete it with \`kubectl delete pod -n ${this.settings.namespace} ${name}\``,
      );
    }
  }
}
