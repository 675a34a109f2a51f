// Reads one image from one repository: its platforms, its configs and its layers.
import { createHash } from 'node:crypto';
import type { FoundImage, Variant } from '../images/facts.js';
import type { Layer } from '../images/pinned.js';
import type { JsonObject } from '../kube/json.js';
import { causeOf } from '../text/errors.js';
import { MANIFEST_TYPES, isBundle, variantOf } from './documents.js';
import { DEEPEST_INDEX, MOST_ENTRIES, checkDigest, tooManyEntries, wrongContent } from './download.js';
import type { Document, DocumentName, Download } from './download.js';
import { errorOf, saysMissing } from './http/reply.js';
import { RegistryError, type Call } from './http/transport.js';
import type { Repository } from './repository.js';

export interface ReadOptions extends Pick<Call, 'signal' | 'hasOtherLogin'> {
  /** Earlier facts about the tag. They are returned as they are if it has not moved. */
  readonly known?: FoundImage | undefined;
  /** Called as soon as the known facts are seen to be wrong, since the rest of the look-up may be slow or fail. */
  readonly onOutdated?: () => void;
  /** The platform to assume for a single manifest, which saves the request for its config. */
  readonly assumed?: JsonObject | undefined;
}

export class ImageReader {
  readonly #call: Call;
  /** The entries of the indexes that have been read. */
  #entries = 0;

  constructor(
    private readonly repository: Repository,
    private readonly download: Download,
    private readonly options: ReadOptions,
  ) {
    this.#call = { signal: options.signal, hasOtherLogin: options.hasOtherLogin };
  }

  /** Undefined if the repository has no such tag or digest. `isOnlyPlace` says that no mirror may have it instead. */
  async facts(id: string, isOnlyPlace: boolean): Promise<FoundImage | undefined> {
    const { known, assumed } = this.options;
    if (known && (await this.#stillNames(id, known.digest, isOnlyPlace))) return known;
    const top = await this.download(this.repository, { type: 'manifests', id }, this.#call);
    if (!top) return undefined;
    const { digest, mediaType } = top;
    if (known && digest !== known.digest) this.options.onOutdated?.();
    if (top.entries) return { found: true, digest, mediaType, variants: await this.#variants(top, 1) };
    const config = assumed && top.configDigest !== undefined ? assumed : await this.#config(top);
    const variant = variantOf(digest, config, top.layers);
    const variants = variant ? [variant] : [];
    return { found: true, digest, mediaType, variants, ...(isBundle(config) && { runsAnywhere: true }) };
  }

  async layers(digest: string): Promise<readonly Layer[]> {
    return (await this.#part({ type: 'manifests', id: digest })).layers ?? [];
  }

  async config(digest: string): Promise<JsonObject> {
    return this.#config(await this.#part({ type: 'manifests', id: digest }));
  }

  /** The stream throws at its end if the content is not the layer's. */
  async openBlob(layer: Layer): Promise<AsyncIterable<Buffer>> {
    checkDigest(this.repository, layer.digest);
    const reply = await this.repository.send(`blobs/${layer.digest}`, { accept: '*/*', isStreamed: true });
    if (reply.stream) return this.#verified(reply.stream, layer);
    throw saysMissing(reply) ? this.#lacking(layer.digest) : errorOf(reply);
  }

  /** Asks with HEAD, which Docker Hub does not count as a pull. A registry that does not support it is asked with GET. */
  async #stillNames(tag: string, digest: string, isOnlyPlace: boolean): Promise<boolean> {
    const call = { ...this.#call, method: 'HEAD', accept: MANIFEST_TYPES } as const;
    const reply = await this.repository.send(`manifests/${tag}`, call);
    if (reply.status >= 500 && reply.status !== 501) throw errorOf(reply);
    const named = reply.status === 200 ? reply.header('docker-content-digest') : undefined;
    if ((named ?? digest) !== digest || (isOnlyPlace && reply.status === 404)) this.options.onOutdated?.();
    return named === digest;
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
      const message = `${this.repository.host} broke off while sending the layer ${digest}: ${causeOf(error)}`;
      throw new RegistryError(message, ['unavailable']);
    }
    if (received !== size || `sha256:${hash.digest('hex')}` !== digest) throw wrongContent(this.repository, digest);
  }

  async #config({ configDigest }: Document): Promise<JsonObject> {
    return configDigest === undefined ? {} : ((await this.#part({ type: 'blobs', id: configDigest })).config ?? {});
  }

  async #variants({ entries = [] }: Document, depth: number): Promise<Variant[]> {
    if (depth > DEEPEST_INDEX || (this.#entries += entries.length) > MOST_ENTRIES)
      throw tooManyEntries(this.repository);
    const variants: Variant[] = [];
    for (const { digest, variant } of entries)
      variants.push(...(variant ? [variant] : await this.#behind(digest, depth)));
    return depth > 1 ? variants.map((variant) => ({ ...variant, isNested: true })) : variants;
  }

  /** The variants behind an entry that is itself an index, or that gives no platform. */
  async #behind(digest: string, depth: number): Promise<Variant[]> {
    const manifest = await this.#part({ type: 'manifests', id: digest });
    if (manifest.entries) return this.#variants(manifest, depth + 1);
    const variant = variantOf(digest, await this.#config(manifest), manifest.layers);
    return variant ? [{ ...variant, isFallback: true }] : [];
  }

  async #part(name: DocumentName): Promise<Document> {
    checkDigest(this.repository, name.id);
    const part = await this.download(this.repository, name, this.#call);
    if (!part) throw this.#lacking(name.id);
    return part;
  }

  #lacking(digest: string): RegistryError {
    return new RegistryError(`${this.repository.host} lacks the image's part ${digest}. Copy the whole image again`);
  }
}
