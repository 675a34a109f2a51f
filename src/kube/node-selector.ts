// A nodeSelector may have many thousands of entries, of which a decision reads a few. So these views copy none.
import { asText, isObject, type JsonObject, type Labels } from './json.js';

export interface NodeSelector extends Pick<Labels, 'get' | 'has' | 'size'>, Iterable<readonly [string, string]> {
  keys(): Iterable<string>;
}

class Written implements NodeSelector {
  readonly #keys: readonly string[];

  constructor(private readonly fields: JsonObject) {
    this.#keys = Object.keys(fields);
  }

  get size(): number {
    return this.#keys.length;
  }

  has(key: string): boolean {
    return Object.hasOwn(this.fields, key);
  }

  get(key: string): string | undefined {
    return this.has(key) ? asText(this.fields[key]) : undefined;
  }

  keys(): Iterable<string> {
    return this.#keys;
  }

  *[Symbol.iterator](): Generator<[string, string]> {
    for (const key of this.#keys) yield [key, asText(this.fields[key])];
  }
}

class Changed implements NodeSelector {
  readonly size: number;

  constructor(
    private readonly base: NodeSelector,
    private readonly key: string,
    private readonly value: string | undefined,
  ) {
    this.size = base.size - Number(base.has(key)) + Number(value !== undefined);
  }

  has(key: string): boolean {
    return this.get(key) !== undefined;
  }

  get(key: string): string | undefined {
    return key === this.key ? this.value : this.base.get(key);
  }

  keys(): Iterable<string> {
    return Array.from(this, ([key]) => key);
  }

  *[Symbol.iterator](): Generator<readonly [string, string]> {
    for (const entry of this.base) if (entry[0] !== this.key) yield entry;
    if (this.value !== undefined) yield [this.key, this.value];
  }
}

const EMPTY: NodeSelector = new Map<string, string>();

export function readNodeSelector(value: unknown): NodeSelector {
  return isObject(value) ? new Written(value) : EMPTY;
}

/** The selector with this value for the key, or without the key where the value is undefined. */
export function withEntry(selector: NodeSelector, key: string, value: string | undefined): NodeSelector {
  return new Changed(selector, key, value);
}
