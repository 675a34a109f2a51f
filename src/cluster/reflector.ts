import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { JsonObject } from '../kube/json.js';
import { declarationOf, type Kind } from '../kube/kinds.js';
import { nameOf } from '../kube/object.js';
import { causeOf } from '../text/errors.js';
import { ApiError, hasStatus } from './api-error.js';
import type { ApiClient, Position } from './client.js';
import { resourceVersionOf } from './events.js';
import { resourceOf } from './resources.js';

export interface Timing {
  readonly firstRetryMs: number;
  readonly slowestRetryMs: number;
  /** How often we look for a CRD that is absent, or a kind that RBAC hides. */
  readonly recheckMs: number;
  /** A watch that has been broken for longer is not resumed, since etcd may have been restored from a backup. */
  readonly resumeWithinMs: number;
}

const TIMING: Timing = { firstRetryMs: 250, slowestRetryMs: 10_000, recheckMs: 10_000, resumeWithinMs: 60_000 };

export interface Store<T> {
  set(name: string, value: T): unknown;
  delete(name: string): unknown;
  keys(): Iterable<string>;
}

export interface ReflectorOptions<T> {
  readonly kind: Kind;
  readonly store: Store<T>;
  /** Reduces an object to what the store keeps of it. */
  readonly read: (object: JsonObject) => T;
  /** The length of one watch request, which is also how long a silently dead one goes unnoticed. */
  readonly watchSeconds: number;
  /** It is called when the watch delivers a new or changed object. */
  readonly onWrite?: (name: string) => void;
  readonly timing?: Partial<Timing>;
}

/** Keeps a store equal to one resource. It lists once, then watches, and lists again only if it cannot resume. */
export class Reflector<T> {
  readonly resource: string;
  /** Whether the store holds a whole list. This stays true while the API server is away. */
  isKnown = false;
  /** Whether the watch is up. */
  isCurrent = false;
  /** The reason why the server should not answer requests yet, if there is one. */
  waitingFor: string | undefined;
  /** When the API server last confirmed the store, by `performance.now()`, which no change of the date moves. */
  confirmedAt = 0;
  readonly #timing: Timing;
  /** Where the next watch starts. Without a position, the resource must be listed. */
  #position: Position | undefined;
  #brokenSince: number | undefined;
  #canStream = true;
  #lastProblem: string | undefined;
  #failures = 0;

  constructor(
    private readonly client: ApiClient,
    private readonly options: ReflectorOptions<T>,
    private readonly log: Logger,
  ) {
    this.resource = resourceOf(options.kind);
    this.waitingFor = `${this.resource}: not listed yet`;
    this.#timing = { ...TIMING, ...options.timing };
  }

  /** Runs until `signal` is aborted, and never throws. */
  async run(signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted) {
      let pause: number;
      try {
        this.#position ??= await this.#list(signal);
        if (await this.#watch(this.#position, signal)) continue;
        // An API server that is shutting down ends each watch at once, and without an error.
        pause = this.#backoff();
      } catch (error) {
        pause = signal?.aborted ? 0 : this.#recover(error);
      }
      this.isCurrent = false;
      this.#brokenSince ??= performance.now();
      await sleep(pause, undefined, { signal }).catch(() => undefined);
      if (performance.now() - this.#brokenSince > this.#timing.resumeWithinMs) this.#position = undefined;
    }
    this.isCurrent = false;
  }

  /** Updates the store in place, so that requests always see a whole view and memory holds one copy of it. */
  async #list(signal: AbortSignal | undefined): Promise<Position> {
    const position = (await this.#stream(signal)) ?? (await this.#page(signal));
    if (this.isKnown) this.log.info({ resource: this.resource }, 'the resource was listed again');
    this.isKnown = true;
    this.confirmedAt = performance.now();
    this.#brokenSince = undefined;
    return position;
  }

  /** Tries a streaming list. It returns undefined if that fails, and the resource should be listed in pages. */
  async #stream(signal: AbortSignal | undefined): Promise<Position | undefined> {
    if (!this.#canStream) return undefined;
    const { kind, store } = this.options;
    let gone = new Set<string>();
    try {
      const position = await this.client.streamList(kind, signal, (type, object) => {
        if (type === 'OPENED') gone = new Set(store.keys());
        if (this.#apply(type, object)) gone.delete(nameOf(object));
      });
      if (position) for (const name of gone) store.delete(name);
      return position;
    } catch (error) {
      if (hasStatus(error, 404, 429)) throw error;
      // An API server without the WatchList feature refuses the parameters.
      if (hasStatus(error, 400, 422)) this.#canStream = false;
      return undefined;
    }
  }

  async #page(signal: AbortSignal | undefined): Promise<Position> {
    const { kind, store } = this.options;
    const gone = new Set(store.keys());
    let position = { apiVersion: '', resourceVersion: '' };
    for await (const { items, ...itsPosition } of this.client.list(kind, undefined, { signal })) {
      for (const item of items) {
        this.#apply('ADDED', item);
        gone.delete(nameOf(item));
      }
      position = itsPosition;
    }
    for (const name of gone) store.delete(name);
    return position;
  }

  /** Returns whether the event stored an object. */
  #apply(type: string, object: JsonObject): boolean {
    const { store, read } = this.options;
    if (type === 'DELETED') store.delete(nameOf(object));
    if (type !== 'ADDED' && type !== 'MODIFIED') return false;
    store.set(nameOf(object), read(object));
    return true;
  }

  /** Makes one watch request, and returns whether it lasted as a healthy one does. */
  async #watch(from: Position, signal: AbortSignal | undefined): Promise<boolean> {
    const { kind, watchSeconds, onWrite } = this.options;
    const started = performance.now();
    await this.client.watch(kind, from, { seconds: watchSeconds, signal }, (type, object) => {
      this.confirmedAt = performance.now();
      if (type === 'OPENED') {
        this.#opened();
        return;
      }
      if (this.#apply(type, object)) onWrite?.(nameOf(object));
      this.#position = { apiVersion: from.apiVersion, resourceVersion: resourceVersionOf(object) };
      this.#brokenSince = undefined;
    });
    if (performance.now() - started < watchSeconds * 500) return false;
    this.#failures = 0;
    this.#brokenSince = undefined;
    return true;
  }

  #opened(): void {
    if (this.#lastProblem !== undefined) this.log.info({ resource: this.resource }, 'the view is current');
    this.isCurrent = true;
    this.waitingFor = this.#lastProblem = undefined;
  }

  #backoff(): number {
    const { firstRetryMs, slowestRetryMs } = this.#timing;
    return Math.min(slowestRetryMs, firstRetryMs * 2 ** this.#failures++) * (0.75 + Math.random() / 4);
  }

  /** Logs what went wrong, once for each cause, and returns how long to wait before the next attempt. */
  #recover(error: unknown): number {
    const { kind, store } = this.options;
    // The server can work without an add-on's kind, so neither its absence nor RBAC keeps the server unready.
    const optional = declarationOf(kind).mayBeAbsent;
    const problem = causeOf(error);
    if (problem !== this.#lastProblem && !(optional && hasStatus(error, 404))) {
      this.log[hasStatus(error, 410) ? 'info' : 'warn']({ resource: this.resource }, problem);
    }
    this.#lastProblem = problem;
    // The API server answers 410 for a position that is too old, and 504 for one that it has not reached.
    if (hasStatus(error, 403, 404, 410, 504)) this.#position = undefined;
    if (optional) this.waitingFor = undefined;
    else if (this.waitingFor !== undefined) this.waitingFor = `${this.resource}: ${problem}`;
    if (optional && hasStatus(error, 403, 404)) {
      this.isKnown = false;
      for (const name of [...store.keys()]) store.delete(name);
      return this.#timing.recheckMs;
    }
    return Math.max(this.#backoff(), error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0);
  }
}
