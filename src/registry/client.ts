import { LRUCache } from 'lru-cache';
import type { ImageFacts, Variant } from '../images/facts.js';
import type { Layer } from '../images/pinned.js';
import { formatName, type FullReference } from '../images/reference.js';
import type { JsonObject, Labels } from '../kube/json.js';
import { labelsIn } from './documents.js';
import { download, type Download } from './download.js';
import { RateLimits } from './http/rate-limits.js';
import { Tokens } from './http/tokens.js';
import { RegistryError, Transport, type TransportOptions } from './http/transport.js';
import { ImageReader, type ReadOptions } from './image-reader.js';
import { Logins } from './logins/logins.js';
import { Mirrors, addressOf, type Endpoint } from './mirrors/mirrors.js';
import { Repository, type Network } from './repository.js';

/** Each repository holds a token of a few KiB. */
const KEPT_REPOSITORIES = 256;

export interface RegistryOptions extends TransportOptions {
  readonly plainHttp: boolean;
  readonly logins?: Logins;
  readonly mirrors?: Mirrors;
  /** Gets a manifest or a config. By default, each one costs a request. */
  readonly download?: Download;
  readonly onClose?: () => void;
}

export interface LookUpOptions extends ReadOptions {
  /** The logins to use in place of the client's own. */
  readonly logins?: Logins | undefined;
}

/** One error for all the places, or all the logins, that gave no answer. */
export function combined(failures: readonly RegistryError[], hint?: string): RegistryError {
  const causes = [...new Set(failures.map(({ message }) => message))].join('; ');
  return new RegistryError(
    hint === undefined ? causes : `${causes}. ${hint}`,
    failures.flatMap(({ kinds }) => kinds),
  );
}

/** Reads what registries hold, through their mirrors. Each method throws a RegistryError if no registry can answer. */
export class RegistryClient {
  logins: Logins;
  mirrors: Mirrors;
  readonly #network: Network;
  readonly #repositories = new LRUCache<string, Repository>({ max: KEPT_REPOSITORIES });
  /** The place where an image was found, which is asked first for its parts. */
  readonly #foundAt = new WeakMap<FullReference, Endpoint>();

  constructor(private readonly options: RegistryOptions) {
    const transport = new Transport(options);
    const { plainHttp, timeoutMs } = options;
    this.#network = { plainHttp, transport, tokens: new Tokens(transport), rateLimits: new RateLimits(timeoutMs) };
    this.logins = options.logins ?? new Logins();
    this.mirrors = options.mirrors ?? new Mirrors();
  }

  close(): Promise<void> {
    this.#network.transport.close();
    this.options.onClose?.();
    return Promise.resolve();
  }

  /** An image counts as missing only if every place that may hold it says so. */
  async lookUp(image: FullReference, options: LookUpOptions = {}): Promise<ImageFacts> {
    const { endpoints, hint } = this.mirrors.route(image);
    const facts = await this.#first(image, endpoints, hint, async (endpoint) => {
      const id = endpoint.digest ?? endpoint.tag ?? 'latest';
      const found = await this.#reader(endpoint, options).facts(id, endpoints.length === 1);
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

  /** A variant's config. It is empty for an artifact that is no container image. */
  configOf(image: FullReference, variant: Variant): Promise<JsonObject> {
    return this.#part(image, (reader) => reader.config(variant.digest));
  }

  async labelsOf(image: FullReference, variant: Variant): Promise<Labels> {
    return labelsIn(await this.configOf(image, variant));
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
    const part = await this.#first(image, endpoints, undefined, (endpoint) => read(this.#reader(endpoint, {})));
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

  #reader(endpoint: Endpoint, options: LookUpOptions): ImageReader {
    const { logins = this.logins } = options;
    const key = [logins.id, addressOf(endpoint), endpoint.skipVerify, endpoint.ca].join(' ');
    const repository = this.#repositories.get(key) ?? new Repository(endpoint, logins, this.#network);
    this.#repositories.set(key, repository);
    return new ImageReader(repository, this.options.download ?? download, options);
  }
}
