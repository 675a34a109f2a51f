// What the server remembers about images, within a fixed size.
import { LRUCache } from 'lru-cache';
import type { FoundImage, MissingImage } from '../../images/facts.js';

const TAG_FRESH_MS = 60_000;
const FAILURE_MS = 10_000;
export const KEPT_FACT_BYTES = 8 * 2 ** 20;
const KEPT_FAILURE_BYTES = 2 ** 20;
/** An index of 256 entries with ordinary platforms stays below this. */
const LARGEST_ENTRY_BYTES = 128 * 2 ** 10;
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
  readonly freshUntil: number;
}

/** A look-up that found no image. */
export interface Failure {
  /** Undefined if the registry could not answer. */
  readonly facts: MissingImage | undefined;
  /** Whether another login might find the image. */
  readonly mayNeedLogin: boolean;
}

function sizeOf({ facts }: Entry, key: string): number {
  return facts.variants.reduce(
    (size, { os, architecture, variant = '', osVersion = '' }) =>
      size + VARIANT_BYTES + 2 * (os.length + architecture.length + variant.length + osVersion.length),
    ENTRY_BYTES + key.length,
  );
}

export class FactStore {
  readonly #entries = new LRUCache<string, Entry>({
    maxSize: KEPT_FACT_BYTES,
    maxEntrySize: LARGEST_ENTRY_BYTES,
    sizeCalculation: sizeOf,
  });
  /** Failures are kept apart, so that a flood of names that do not exist evicts no facts. */
  readonly #failures = new LRUCache<string, Failure & { readonly until: number }>({
    maxSize: KEPT_FAILURE_BYTES,
    sizeCalculation: ({ facts }, key) => ENTRY_BYTES + key.length + (facts?.why?.length ?? 0),
  });

  /** `now` is a monotonic clock in milliseconds. */
  constructor(private readonly now: () => number) {}

  get size(): { readonly images: number; readonly bytes: number } {
    return { images: this.#entries.size, bytes: this.#entries.calculatedSize + this.#failures.calculatedSize };
  }

  /** The facts that need no look-up. `isShared` must match, since a tenant can write any key as an image's name. */
  fresh(key: string, isShared: boolean): FoundImage | undefined {
    const entry = this.#entries.get(key);
    return entry?.isShared === isShared && this.now() < entry.freshUntil ? entry.facts : undefined;
  }

  /** The facts of any age, which a HEAD request may confirm. */
  known({ key }: Slot): FoundImage | undefined {
    return this.#entries.peek(key)?.facts;
  }

  recentFailure({ key }: Slot): Failure | undefined {
    const failure = this.#failures.get(key);
    return failure && this.now() < failure.until ? failure : undefined;
  }

  /** Returns false if the facts are too large to keep. No rule of the server reads layers, so they are left out. */
  keep({ key, isShared, isTag }: Slot, found: FoundImage): boolean {
    const hasLayers = found.variants.some(({ layers }) => layers);
    const facts = hasLayers
      ? { ...found, variants: found.variants.map((each) => ({ ...each, layers: undefined })) }
      : found;
    this.#entries.set(key, { facts, isShared, freshUntil: isTag ? this.now() + TAG_FRESH_MS : Infinity });
    return this.#entries.has(key);
  }

  keepFailure({ key }: Slot, failure: Failure): void {
    if (failure.facts) this.#entries.delete(key);
    this.#failures.set(key, { ...failure, until: this.now() + FAILURE_MS });
  }

  forgetFailures(): void {
    this.#failures.clear();
  }
}
