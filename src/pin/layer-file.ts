// Reads one file out of an image's layers, without holding a layer in memory or writing it to disk.
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract } from 'tar-stream';
import type { Layer } from '../images/pinned.js';
import { InputError, causeOf } from '../text/errors.js';
import { byteSize, printable } from '../text/quote.js';

export interface Limits {
  /** The most bytes that the file may have. */
  readonly file: number;
  /** The most bytes to unpack, from all the layers together, while looking for it. */
  readonly unpacked: number;
}

/** Gives a layer's bytes, and throws at their end unless they match its digest. */
export type LayerSource = (layer: Layer) => AsyncIterable<Uint8Array>;

/** The names by which a layer deletes the path, or a folder above it, from the layers below. */
function whiteoutsOf(path: string): string[] {
  const { dir, base } = posix.parse(path);
  return base === '' ? [] : [posix.join(dir, `.wh.${base}`), posix.join(dir, '.wh..wh..opq'), ...whiteoutsOf(dir)];
}

class Search {
  content: Buffer | undefined;
  isDeleted = false;
  #unpacked = 0;

  constructor(
    private readonly path: string,
    private readonly limits: Limits,
  ) {}

  async read(layer: Layer, open: LayerSource): Promise<void> {
    const { mediaType = '' } = layer;
    if (mediaType.endsWith('zstd'))
      throw new InputError('it has a zstd layer. Copy the image without recompressing it');
    this.#refusePast(this.#unpacked + layer.size);
    const progress = { isVerified: false };
    const archive = extract();
    await Promise.all([
      pipeline(
        async function* () {
          yield* open(layer);
          progress.isVerified = true;
        },
        mediaType.endsWith('tar') ? new PassThrough() : createGunzip(),
        (chunks: AsyncIterable<Buffer>) => this.#count(chunks),
        archive,
      ),
      this.#scan(archive),
    ]);
    // Gunzip stops early at trailing bytes, and the digest is only checked once the last byte has been read.
    if (!progress.isVerified) throw new Error('it has bytes after its end');
  }

  #refusePast(bytes: number): void {
    if (bytes <= this.limits.unpacked) return;
    throw new InputError(`its top layers unpack to over ${byteSize(this.limits.unpacked)}, which is the limit`);
  }

  async *#count(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      this.#refusePast((this.#unpacked += chunk.length));
      yield chunk;
    }
  }

  async #scan(archive: ReturnType<typeof extract>): Promise<void> {
    const whiteouts = whiteoutsOf(this.path);
    for await (const entry of archive) {
      const { name, type, size } = entry.header;
      const path = posix.join('/', name);
      if (whiteouts.includes(path)) this.isDeleted = true;
      if (path !== this.path) entry.resume();
      else if (type !== 'file') throw new InputError(`its ${this.path} is not a regular file`);
      else if (size <= this.limits.file) this.content = await buffer(entry);
      else throw new InputError(`its ${this.path} is over ${byteSize(this.limits.file)}, which is the limit`);
    }
  }
}

/** The file at an absolute path as a container would see it, or undefined if the image lacks it. */
export async function readLayerFile(
  path: string,
  layers: readonly Layer[],
  open: LayerSource,
  limits: Limits,
): Promise<Buffer | undefined> {
  const search = new Search(path, limits);
  for (const layer of layers.toReversed()) {
    await search.read(layer, open).catch((error: unknown) => {
      if (error instanceof InputError) throw error;
      const damage = `its layer ${layer.digest} is truncated or damaged (${causeOf(error)})`;
      throw new InputError(`${printable(damage)}. Copy the image to the registry again`);
    });
    if (search.content || search.isDeleted) break;
  }
  return search.content;
}
