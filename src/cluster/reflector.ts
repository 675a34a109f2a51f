import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { asObject, asText, type JsonObject } from '../kube/json.js';
import { nameOf, type Kind } from '../kube/object.js';
import { causeOf } from '../text/errors.js';
import { hasStatus } from './api-error.js';
import type { ApiClient } from './client.js';
import { resourceOf } from './resources.js';

const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 10_000;
/** How soon a CRD that was absent, or a kind that RBAC hid, is picked up. */
const RECHECK_MS = 10_000;

export interface Store<T> {
  set(name: string, value: T): unknown;
  delete(name: string): unknown;
  keys(): Iterable<string>;
}

export interface ReflectorOptions<T> {
  readonly kind: Kind;
  readonly store: Store<T>;
  /** Trims an object as it arrives. */
  readonly read: (object: JsonObject) => T;
  /** The length of one watch, and so how long a silently dead one goes unnoticed. */
  readonly watchSeconds: number;
  /** The server can work without this kind. */
  readonly optional?: true;
  readonly onWrite?: (name: string) => void;
}

/** Keeps a store equal to one resource, by list and watch. After any failure it lists again. */
export class Reflector<T> {
  readonly resource: string;
  /** The store holds a whole list. It stays so while the API server is away. */
  isKnown = false;
  /** The watch is up. */
  isCurrent = false;
  /** Why the server should not answer yet. */
  waitingFor: string | undefined;
  confirmedAt = 0;
  #lastProblem: string | undefined;
  #failures = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly options: ReflectorOptions<T>,
    private readonly log: Logger,
  ) {
    this.resource = resourceOf(options.kind);
    this.waitingFor = `${this.resource}: not listed yet`;
  }

  /** Runs for the life of the process. */
  async run(signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted) {
      try {
        await this.#watch(await this.#list());
      } catch (error) {
        this.isCurrent = false;
        await sleep(this.#recover(error));
      }
    }
  }

  /** Replaces in place, so that requests always see a whole view and memory holds one copy. */
  async #list(): Promise<{ apiVersion: string; resourceVersion: string }> {
    const { kind, store, read } = this.options;
    const gone = new Set(store.keys());
    const position = { apiVersion: '', resourceVersion: '' };
    for await (const { items, apiVersion, resourceVersion } of this.client.list(kind)) {
      for (const item of items) {
        store.set(nameOf(item), read(item));
        gone.delete(nameOf(item));
      }
      Object.assign(position, { apiVersion, resourceVersion });
    }
    for (const name of gone) store.delete(name);
    this.isKnown = true;
    this.confirmedAt = Date.now();
    return position;
  }

  async #watch({
    apiVersion,
    resourceVersion: listed,
  }: {
    apiVersion: string;
    resourceVersion: string;
  }): Promise<never> {
    const { kind, store, read, watchSeconds, onWrite } = this.options;
    let resourceVersion = listed;
    for (;;) {
      const started = Date.now();
      await this.client.watch(kind, { apiVersion, resourceVersion, seconds: watchSeconds }, (type, object) => {
        if (type === 'OPENED') this.#opened();
        else resourceVersion = asText(asObject(object.metadata).resourceVersion);
        if (type === 'DELETED') store.delete(nameOf(object));
        if (type === 'ADDED' || type === 'MODIFIED') {
          store.set(nameOf(object), read(object));
          onWrite?.(nameOf(object));
        }
        this.confirmedAt = Date.now();
      });
      if (Date.now() - started >= watchSeconds * 500) this.#failures = 0;
      else {
        // An API server that is shutting down ends watches at once, and without an error.
        this.isCurrent = false;
        await sleep(this.#backoff());
      }
    }
  }

  #opened(): void {
    if (this.#lastProblem !== undefined) this.log.info({ resource: this.resource }, 'the view is current');
    this.isCurrent = true;
    this.waitingFor = this.#lastProblem = undefined;
  }

  #backoff(): number {
    return Math.min(SLOWEST_RETRY_MS, FIRST_RETRY_MS * 2 ** this.#failures++) * (0.75 + Math.random() / 4);
  }

  /** Says what went wrong, once for each cause, and returns how long to wait. */
  #recover(error: unknown): number {
    const problem = causeOf(error);
    const isAbsent = this.options.optional && hasStatus(error, 404);
    if (problem !== this.#lastProblem && !isAbsent) {
      this.log[hasStatus(error, 410) ? 'info' : 'warn']({ resource: this.resource }, problem);
    }
    this.#lastProblem = problem;
    if (this.options.optional) this.waitingFor = undefined;
    else if (this.waitingFor !== undefined) this.waitingFor = `${this.resource}: ${problem}`;
    if (!this.options.optional || !hasStatus(error, 403, 404)) return this.#backoff();
    this.isKnown = false;
    return RECHECK_MS;
  }
}
