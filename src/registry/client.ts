import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import type { ImageFacts, Variant } from '../images/facts.js';
import { formatName, isSha256, type FullReference } from '../images/reference.js';
import { asObject, type JsonObject } from '../kube/json.js';
import { quote } from '../text/quote.js';
import { MANIFEST_TYPES, configDigestOf, entriesOf, layersOf, variantOf } from './documents.js';
import { Logins } from './logins.js';
import { jsonOf, refusalOf, saysMissing } from './reply.js';
import { Repository } from './repository.js';
import { RegistryError, Transport, type TransportOptions } from './transport.js';

export const MOST_AT_ONCE = 16;
const DEEPEST_INDEX = 3;
const MOST_ENTRIES = 256;

export interface RegistryOptions extends TransportOptions {
  readonly plainHttp: boolean;
  /** The content of Docker's config.json. */
  readonly logins: JsonObject;
}

interface Fetched {
  readonly digest: string;
  readonly document: JsonObject;
}

function unreadable({ host }: FullReference): RegistryError {
  return new RegistryError(`${host} sent neither an index nor a schema 2 manifest. Push the image again`);
}

/** Reads what registries hold. Each manifest and config is fetched once, however many ask for it. */
export class RegistryClient {
  readonly #transport: Transport;
  readonly #logins: Logins;
  readonly #limit = pLimit(MOST_AT_ONCE);
  readonly #repositories = new Map<string, Repository>();
  readonly #fetched = new Map<string, Promise<Fetched | undefined>>();

  constructor(private readonly options: RegistryOptions) {
    this.#transport = new Transport(options);
    this.#logins = new Logins(options.logins);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  /** Throws a RegistryError where the registry cannot say. */
  async lookUp(image: FullReference): Promise<ImageFacts> {
    const top = await this.#fetch(image, 'manifests', image.digest ?? image.tag ?? 'latest');
    return top ? { found: true, digest: top.digest, variants: await this.#variants(image, top, 1) } : { found: false };
  }

  /** An index gives no sizes, so each variant that is measured costs a request. */
  async withLayers(image: FullReference, variant: Variant): Promise<Variant> {
    const { document } = await this.#part(image, 'manifests', variant.digest);
    return { ...variant, layers: layersOf(document) };
  }

  async #variants(image: FullReference, { digest, document }: Fetched, depth: number): Promise<Variant[]> {
    if (Array.isArray(document.layers)) {
      const config = configDigestOf(document);
      const platform = config === undefined ? {} : (await this.#part(image, 'blobs', config)).document;
      return platform.os === undefined ? [] : [variantOf(digest, platform, layersOf(document))];
    }
    if (!Array.isArray(document.manifests)) throw unreadable(image);
    const entries = entriesOf(document);
    if (depth > DEEPEST_INDEX || entries.length > MOST_ENTRIES) {
      throw new RegistryError(`${image.host} sent an index past ${MOST_ENTRIES} entries or ${DEEPEST_INDEX} levels`);
    }
    const variants: Variant[] = [];
    for (const entry of entries) {
      if (entry.variant) variants.push(entry.variant);
      else
        variants.push(...(await this.#variants(image, await this.#part(image, 'manifests', entry.digest), depth + 1)));
    }
    // The digest goes into a URL, and into the set that `pin` writes.
    for (const variant of variants) this.#checkDigest(image, variant.digest);
    return variants;
  }

  #checkDigest({ host }: FullReference, digest: string): void {
    if (!isSha256(digest)) throw new RegistryError(`${host} names a part by ${quote(digest)}, not by a sha256 digest`);
  }

  async #part(image: FullReference, type: 'manifests' | 'blobs', digest: string): Promise<Fetched> {
    this.#checkDigest(image, digest);
    const part = await this.#fetch(image, type, digest);
    if (!part) throw new RegistryError(`${image.host} lacks the image's part ${digest}. Copy the whole image again`);
    return part;
  }

  #fetch(image: FullReference, type: 'manifests' | 'blobs', id: string): Promise<Fetched | undefined> {
    const key = `${formatName(image)}/${type}/${id}`;
    const fetched = this.#fetched.get(key) ?? this.#limit(() => this.#download(image, type, id));
    this.#fetched.set(key, fetched);
    return fetched;
  }

  async #download(image: FullReference, type: 'manifests' | 'blobs', id: string): Promise<Fetched | undefined> {
    const reply = await this.#repository(image).get(`${type}/${id}`, type === 'blobs' ? '*/*' : MANIFEST_TYPES);
    if (saysMissing(reply)) return undefined;
    if (reply.status !== 200) throw refusalOf(reply);
    const { schemaVersion, manifests, layers, config, os, architecture, 'os.version': osVersion } = jsonOf(reply);
    // Schema 1 is hashed without its signatures, so it would otherwise be reported as a wrong digest.
    if (schemaVersion === 1) throw unreadable(image);
    const digest = `sha256:${createHash('sha256').update(reply.body).digest('hex')}`;
    const promised = isSha256(id) ? id : (reply.header('docker-content-digest') ?? '');
    if (isSha256(promised) && promised !== digest) {
      throw new RegistryError(`${image.host} sent content that does not match the digest ${promised}`);
    }
    if (type === 'blobs') return { digest, document: { os, architecture, 'os.version': osVersion } };
    const fetched = { digest, document: { manifests, layers, config: asObject(config) } };
    this.#fetched.set(`${formatName(image)}/${type}/${digest}`, Promise.resolve(fetched));
    return fetched;
  }

  #repository(image: FullReference): Repository {
    const name = formatName(image);
    const repository =
      this.#repositories.get(name) ?? new Repository(image, this.options.plainHttp, this.#transport, this.#logins);
    this.#repositories.set(name, repository);
    return repository;
  }
}
