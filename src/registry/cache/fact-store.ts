// What the server remembers about images, within a fixed size. Times are milliseconds on a monotonic clock.
import { LRUCache } from 'lru-cache';
import type { FoundImage, MissingImage } from '../../images/facts.js';

const TAG_FRESH_MS = 5000;
const TAG_USABLE_MS = 60 * 60_000;
const FAILURE_MS = 10_000;
export const KEPT_FACT_BYTES = 8 * 2 ** 20;
const KEPT_FAILURE_BYTES = 2 ** 20;
/** What the heap holds for an entry and for each of its variants, apart from the strings that a registry chooses. */
const ENTRY_BYTES = 400;
const VARIANT_BYTES = 200;

/** An image as the store files it. */
export interface Slot {
  readonly key: string;
  /** False if the facts are read with a pod's own secrets. The key then names its namespace and those secrets. */
  readonly isShared: boolean;
  readonly isTag: boolean;
}

interface Entry {
  readonly facts: FoundImage;
  readonly isShared: boolean;
  /** When the registry last confirmed the facts. A digest never needs that, and has Infinity. */
  readonly confirmedAt: number;
}

/** A look-up that found no image. */
export interface Failure {
  /** Undefined unless the registry said that it has no such image. */
  readonly facts?: MissingImage;
  /** The registry could not be reached, timed out, or answered 5xx or 429. */
  readonly isUnavailable: boolean;
}

function sizeOf({ facts }: Entry, key: string): number {
  return facts.variants.reduce(
    (size, { os, architecture, variant = '', osVersion = '' }) =>
      size + VARIANT_BYTES + 2 * (os.length + architecture.length + variant.length + osVersion.length),
    ENTRY_BYTES + key.length,
  );
}

export class FactStore {
  readonly #entries = new LRUCache<string, Entry>({ maxSize: KEPT_FACT_BYTES, sizeCalculation: sizeOf });
  /** Failures are kept apart, so that a flood of names that do not exist evicts no facts. */
  readonly #failures = new LRUCache<string, Failure & { readonly until: number }>({
    maxSize: KEPT_FAILURE_BYTES,
    sizeCalculation: ({ facts }, key) => ENTRY_BYTES + key.length + (facts?.why?.length ?? 0),
  });

  get size(): { readonly images: number; readonly bytes: number } {
    return { images: this.#entries.size, bytes: this.#entries.calculatedSize + this.#failures.calculatedSize };
  }

  /** The facts that need no look-up. `isShared` must match, since a tenant can write any key as an image's name. */
  fresh(key: string, isShared: boolean, now: number): FoundImage | undefined {
    const entry = this.#entries.get(key);
    return entry?.isShared === isShared && now < entry.confirmedAt + TAG_FRESH_MS ? entry.facts : undefined;
  }

  /** The newest facts in the slots that may stand in for an answer from the registry. */
  stale(slots: readonly Slot[], now: number): FoundImage | undefined {
    const [entry] = slots
      .flatMap(({ key }) => this.#entries.peek(key) ?? [])
      .sort((a, b) => b.confirmedAt - a.confirmedAt);
    return entry && now < entry.confirmedAt + TAG_USABLE_MS ? { ...entry.facts, isStale: true } : undefined;
  }

  /** The facts of any age, which a HEAD request may confirm. */
  known({ key }: Slot): FoundImage | undefined {
    return this.#entries.peek(key)?.facts;
  }

  recentFailure({ key }: Slot, now: number): Failure | undefined {
    const failure = this.#failures.get(key);
    return failure && now < failure.until ? failure : undefined;
  }

  keep({ key, isShared, isTag }: Slot, facts: FoundImage, now: number): void {
    this.#entries.set(key, { facts, isShared, confirmedAt: isTag ? now : Infinity });
    this.#failures.delete(key);
  }

  forget({ key }: Slot): void {
    this.#entries.delete(key);
  }

  keepFailure({ key }: Slot, failure: Failure, now: number): void {
    this.#failures.set(key, { ...failure, until: now + FAILURE_MS });
  }

  forgetFailures(): void {
    this.#failures.clear();
  }
}
