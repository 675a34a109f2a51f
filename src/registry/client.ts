import { LRUCache } from 'lru-cache';
import pLimit from 'p-limit';
import type { FoundImage, ImageFacts, Variant } from '../images/facts.js';
import type { Layer } from '../images/pinned.js';
import { formatName, type FullReference } from '../images/reference.js';
import type { JsonObject, Labels } from '../kube/json.js';
import { ImageReader, type Fetched, type Fetcher } from './image-reader.js';
import { Logins } from './logins/logins.js';
import { Mirrors, addressOf, type Endpoint } from './mirrors/mirrors.js';
import { Repository } from './repository.js';
import { DeniedError, RegistryError, Transport, type TransportOptions } from './http/transport.js';

export const MOST_AT_ONCE = 32;
const KEPT_DOCUMENT_BYTES = 16 * 2 ** 20;
/** Each repository holds a token of a few KiB. */
const KEPT_REPOSITORIES = 256;

export interface RegistryOptions extends TransportOptions {
  readonly plainHttp: boolean;
  readonly logins?: Logins;
  readonly mirrors?: Mirrors;
  /** Set by a caller that schedules look-ups and keeps their results. The client then keeps and queues nothing. */
  readonly isWrapped?: true;
}

export interface LookUpOptions {
  /** The logins to use in place of the client's own. */
  readonly logins?: Logins | undefined;
  /** Earlier facts about the tag. They are returned as they are if it has not moved. */
  readonly known?: FoundImage | undefined;
  /** The platform to assume for a single manifest, which saves the request for its config. */
  readonly assumed?: JsonObject | undefined;
}

/** One error for all the places that could not answer. */
function combined(failures: readonly RegistryError[], hint: string | undefined): RegistryError {
  const message = [[...new Set(failures.map((failure) => failure.message))].join('; '), hint]
    .filter(Boolean)
    .join('. ');
  return failures.some((failure) => failure instanceof DeniedError)
    ? new DeniedError(message)
    : new RegistryError(message);
}

/** Reads what registries hold, through their mirrors. Each method throws a RegistryError if no registry can answer. */
export class RegistryClient {
  logins: Logins;
  mirrors: Mirrors;
  readonly #transport: Transport;
  readonly #limit = pLimit(MOST_AT_ONCE);
  readonly #readers = new LRUCache<string, ImageReader>({ max: KEPT_REPOSITORIES });
  readonly #downloads = new Map<string, Promise<Fetched | undefined>>();
  /** Manifests and configs by digest, which never change. */
  readonly #documents = new LRUCache<string, Fetched>({
    maxSize: KEPT_DOCUMENT_BYTES,
    sizeCalculation: ({ size }) => size,
  });
  /** The place where an image was found, which is asked first for its parts. */
  readonly #foundAt = new WeakMap<FullReference, Endpoint>();

  constructor(private readonly options: RegistryOptions) {
    this.#transport = new Transport(options);
    this.logins = options.logins ?? new Logins();
    this.mirrors = options.mirrors ?? new Mirrors();
  }

  close(): Promise<void> {
    this.#transport.close();
    return Promise.resolve();
  }

  /** An image counts as missing only if every place that may hold it says so. */
  async lookUp(
    image: FullReference,
    { logins = this.logins, known, assumed }: LookUpOptions = {},
  ): Promise<ImageFacts> {
    const { endpoints, hint } = this.mirrors.route(image);
    const facts = await this.#first(image, endpoints, hint, async (endpoint) => {
      const reader = this.#reader(endpoint, logins);
      const id = endpoint.digest ?? endpoint.tag ?? 'latest';
      const found = known && (await reader.stillNames(id, known.digest)) ? known : await reader.facts(id, assumed);
      if (found) this.#foundAt.set(image, endpoint);
      return found;
    });
    if (facts) return facts;
    const asked = endpoints.map(formatName).join(' or ');
    if (hint === undefined && asked === formatName(image)) return { found: false };
    return { found: false, why: [`it is not in ${asked}`, hint].filter(Boolean).join('. ') };
  }

  /** Adds a variant's layers. An index gives no sizes, so each variant that is measured costs a request. */
  async withLayers(image: FullReference, variant: Variant): Promise<Variant> {
    return { ...variant, layers: await this.#part(image, (reader) => reader.layers(variant.digest)) };
  }

  /** The labels in a variant's config. */
  labelsOf(image: FullReference, variant: Variant): Promise<Labels> {
    return this.#part(image, (reader) => reader.labels(variant.digest));
  }

  /** Streams a layer as the registry stores it. The digest is verified at the end, so trust nothing before then. */
  async *blob(image: FullReference, layer: Layer): AsyncGenerator<Buffer> {
    yield* await this.#part(image, (reader) => reader.openBlob(layer));
  }

  async #part<T extends object>(image: FullReference, read: (reader: ImageReader) => Promise<T>): Promise<T> {
    const foundAt = this.#foundAt.get(image);
    const others = this.mirrors
      .route(image)
      .endpoints.filter((other) => !foundAt || addressOf(other) !== addressOf(foundAt));
    const endpoints = foundAt ? [foundAt, ...others] : others;
    const part = await this.#first(image, endpoints, undefined, (endpoint) =>
      read(this.#reader(endpoint, this.logins)),
    );
    if (!part) throw new RegistryError(`${image.host} lacks a part of the image. Copy the whole image again`);
    return part;
  }

  /** As on a node, any failure moves on to the next place. */
  async #first<T>(
    image: FullReference,
    endpoints: readonly Endpoint[],
    hint: string | undefined,
    read: (endpoint: Endpoint) => Promise<T | undefined>,
  ): Promise<T | undefined> {
    const failures: RegistryError[] = [];
    const lacking: RegistryError[] = [];
    for (const endpoint of endpoints) {
      try {
        const found = await read(endpoint);
        if (found) return found;
        lacking.push(new RegistryError(`${formatName(endpoint)} does not have it`));
      } catch (error) {
        if (!(error instanceof RegistryError)) throw error;
        failures.push(error);
      }
    }
    if (endpoints.length === 0) {
      const fix = hint ?? 'Add a mirror for it';
      throw new RegistryError(`the mirror configuration forbids asking ${image.host} for it. ${fix}`);
    }
    if (failures.length > 0) throw combined([...lacking, ...failures], hint);
    return undefined;
  }

  #reader(endpoint: Endpoint, logins: Logins): ImageReader {
    const key = [logins.id, addressOf(endpoint), endpoint.skipVerify, endpoint.ca].join(' ');
    let reader = this.#readers.get(key);
    if (!reader) {
      const repository = new Repository(endpoint, this.options.plainHttp, this.#transport, logins);
      this.#readers.set(key, (reader = new ImageReader(repository, this.#fetcher(key))));
    }
    return reader;
  }

  #fetcher(repository: string): Fetcher {
    if (this.options.isWrapped) return { inTurn: (request) => request(), once: (_, download) => download() };
    return {
      inTurn: this.#limit,
      once: async (path, download) => {
        const key = `${repository} ${path}`;
        const earlier = this.#documents.get(key) ?? this.#downloads.get(key);
        if (earlier) return earlier;
        const started = download().finally(() => this.#downloads.delete(key));
        this.#downloads.set(key, started);
        const fetched = await started;
        if (fetched) this.#documents.set(`${repository} ${path.replace(/\/.*/, '')}/${fetched.digest}`, fetched);
        return fetched;
      },
    };
  }
}
