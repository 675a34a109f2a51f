// Waits out a registry's 429. Requests that were refused together would be refused together again, so they take turns.
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { RegistryError, isFailure, type Call } from './transport.js';

const MOST_RETRIES = 4;

/** The requests that one limit has refused. */
interface Line {
  readonly inTurn: LimitFunction;
  /** When a request last used up its retries. Those that waited behind it are then sent only once more. */
  gaveUpAt: number;
}

export class RateLimits {
  readonly #lines = new LRUCache<string, Line>({ max: 500, memoMethod: () => ({ inTurn: pLimit(1), gaveUpAt: 0 }) });

  constructor(private readonly longestWaitMs: number) {}

  /** Runs `send`, and again while it fails with a 429. Requests with the same `account` are taken to share a limit. */
  async run<T>(account: string, { signal, hasOtherLogin }: Call, send: () => Promise<T>): Promise<T> {
    try {
      return await send();
    } catch (error) {
      if (!isFailure(error, 'limited') || (await hasOtherLogin?.())) throw error;
      const [line, joinedAt] = [this.#lines.memo(account), performance.now()];
      const retry = async (attempt: number, dueAt: number): Promise<T> => {
        await sleep(Math.max(0, dueAt - performance.now()), undefined, { signal });
        return send().catch((again: unknown) => {
          if (!isFailure(again, 'limited') || line.gaveUpAt > joinedAt) throw again;
          if (attempt < MOST_RETRIES) return retry(attempt + 1, this.#dueAt(again, attempt));
          line.gaveUpAt = performance.now();
          throw again;
        });
      };
      return line.inTurn(retry, 1, this.#dueAt(error, 0));
    }
  }

  /** Throws if the registry asks for too long a wait. */
  #dueAt({ message, kinds, retryAfterMs }: RegistryError, attempt: number): number {
    if (retryAfterMs !== undefined && retryAfterMs > this.longestWaitMs) {
      const wait = `It asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s. Log in, or try again then`;
      throw new RegistryError(`${message}. ${wait}`, kinds);
    }
    const backoff = 500 * 2 ** attempt;
    return performance.now() + (retryAfterMs === undefined ? backoff : Math.max(retryAfterMs, backoff / 5));
  }
}
