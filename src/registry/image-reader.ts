// Reads an image's documents from one repository, and verifies each against its digest.
import { createHash } from 'node:crypto';
import type { FoundImage, Variant } from '../images/facts.js';
import type { Layer } from '../images/pinned.js';
import { isSha256 } from '../images/reference.js';
import { asLabels, asObject, type JsonObject, type Labels } from '../kube/json.js';
import { causeOf } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { MANIFEST_TYPES, configDigestOf, entriesOf, layersOf, mediaTypeOf, variantOf } from './documents.js';
import { describeReply, jsonOf, saysMissing } from './http/reply.js';
import type { Repository } from './repository.js';
import { RegistryError, type Call, type Reply } from './http/transport.js';

const DEEPEST_INDEX = 3;
/** This counts the entries of nested indexes too, since each may cost a request. */
const MOST_ENTRIES = 256;

export interface Fetched {
  readonly digest: string;
  readonly mediaType: string;
  readonly document: JsonObject;
  /** The length of the reply, in bytes. */
  readonly size: number;
}

/** Decides when requests are sent, and may answer for a document that it has seen. */
export interface Fetcher {
  inTurn(request: () => Promise<Reply>): Promise<Reply>;
  once(path: string, download: () => Promise<Fetched | undefined>): Promise<Fetched | undefined>;
}

export class ImageReader {
  constructor(
    private readonly repository: Repository,
    private readonly fetcher: Fetcher,
  ) {}

  /** Undefined if the repository has no such tag or digest. */
  async facts(id: string, assumed?: JsonObject): Promise<FoundImage | undefined> {
    const top = await this.#fetch('manifests', id);
    if (!top) return undefined;
    const isAssumed = assumed && Array.isArray(top.document.layers) && configDigestOf(top.document) !== undefined;
    const variants = isAssumed
      ? [variantOf(top.digest, assumed, layersOf(top.document))]
      : await this.#variants(top, 1, { entries: 0 });
    return { found: true, digest: top.digest, mediaType: top.mediaType, variants };
  }

  /** Asks with HEAD, which Docker Hub does not count as a pull. */
  async stillNames(tag: string, digest: string): Promise<boolean> {
    const reply = await this.#send(`manifests/${tag}`, { method: 'HEAD', accept: MANIFEST_TYPES });
    if (reply.status === 429) throw new RegistryError(describeReply(reply));
    return reply.status === 200 && reply.header('docker-content-digest') === digest;
  }

  async layers(digest: string): Promise<Layer[]> {
    return layersOf((await this.#part('manifests', digest)).document);
  }

  async labels(digest: string): Promise<Labels> {
    const config = await this.#config(await this.#part('manifests', digest));
    return asLabels(asObject(config.config).Labels);
  }

  /** The stream throws at its end if the content is not the layer's. */
  async openBlob(layer: Layer): Promise<AsyncIterable<Buffer>> {
    this.#checkDigest(layer.digest);
    const reply = await this.#send(`blobs/${layer.digest}`, { accept: '*/*', isStreamed: true });
    if (reply.stream) return this.#verified(reply.stream, layer);
    throw saysMissing(reply) ? this.#lacking(layer.digest) : new RegistryError(describeReply(reply));
  }

  async *#verified(stream: AsyncIterable<Buffer>, { digest, size }: Layer): AsyncGenerator<Buffer> {
    const hash = createHash('sha256');
    let received = 0;
    try {
      for await (const chunk of stream) {
        if ((received += chunk.length) > size) break;
        hash.update(chunk);
        yield chunk;
      }
    } catch (error) {
      throw new RegistryError(`${this.repository.host} broke off while sending the layer ${digest}: ${causeOf(error)}`);
    }
    if (received !== size || `sha256:${hash.digest('hex')}` !== digest) throw this.#mismatch(digest);
  }

  async #config({ document }: Fetched): Promise<JsonObject> {
    const digest = configDigestOf(document);
    return digest === undefined ? {} : (await this.#part('blobs', digest)).document;
  }

  async #variants(manifest: Fetched, depth: number, seen: { entries: number }): Promise<Variant[]> {
    const { digest, document } = manifest;
    if (Array.isArray(document.layers)) {
      const platform = await this.#config(manifest);
      return platform.os === undefined ? [] : [variantOf(digest, platform, layersOf(document))];
    }
    if (!Array.isArray(document.manifests)) throw this.#unreadable();
    const entries = entriesOf(document);
    if (depth > DEEPEST_INDEX || (seen.entries += entries.length) > MOST_ENTRIES) {
      throw new RegistryError(
        `${this.repository.host} sent an index past ${MOST_ENTRIES} entries or ${DEEPEST_INDEX} levels`,
      );
    }
    const variants: Variant[] = [];
    for (const entry of entries) {
      // The digest goes into a URL, and into the set that `pin` writes.
      this.#checkDigest(entry.digest);
      if (entry.variant) variants.push(entry.variant);
      else variants.push(...(await this.#variants(await this.#part('manifests', entry.digest), depth + 1, seen)));
    }
    return variants;
  }

  async #part(type: 'manifests' | 'blobs', digest: string): Promise<Fetched> {
    this.#checkDigest(digest);
    const part = await this.#fetch(type, digest);
    if (!part) throw this.#lacking(digest);
    return part;
  }

  #fetch(type: 'manifests' | 'blobs', id: string): Promise<Fetched | undefined> {
    return this.fetcher.once(`${type}/${id}`, async () => {
      const reply = await this.#send(`${type}/${id}`, { accept: type === 'blobs' ? '*/*' : MANIFEST_TYPES });
      if (saysMissing(reply)) return undefined;
      if (reply.status !== 200) throw new RegistryError(describeReply(reply));
      const document = jsonOf(reply);
      // Schema 1 is hashed without its signatures, so it would otherwise be reported as a wrong digest.
      if (document.schemaVersion === 1) throw this.#unreadable();
      const digest = `sha256:${createHash('sha256').update(reply.body).digest('hex')}`;
      const promised = isSha256(id) ? id : (reply.header('docker-content-digest') ?? '');
      if (isSha256(promised) && promised !== digest) throw this.#mismatch(promised);
      const mediaType = mediaTypeOf(document, reply.header('content-type'));
      return { digest, mediaType, document, size: reply.body.length };
    });
  }

  #send(path: string, call: Call): Promise<Reply> {
    return this.fetcher.inTurn(() => this.repository.send(path, call));
  }

  #checkDigest(digest: string): void {
    if (isSha256(digest)) return;
    throw new RegistryError(`${this.repository.host} names a part by ${quote(digest)}, not by a sha256 digest`);
  }

  #lacking(digest: string): RegistryError {
    return new RegistryError(`${this.repository.host} lacks the image's part ${digest}. Copy the whole image again`);
  }

  #mismatch(digest: string): RegistryError {
    return new RegistryError(`${this.repository.host} sent content that does not match the digest ${digest}`);
  }

  #unreadable(): RegistryError {
    return new RegistryError(
      `${this.repository.host} sent neither an index nor a schema 2 manifest. Push the image again`,
    );
  }
}
