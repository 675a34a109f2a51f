// Lists a layer while it streams past, without holding it in memory or writing it to disk.
import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { extract, type Header } from 'tar-stream';
import type { Layer } from '../images/pinned.js';
import { asText } from '../kube/json.js';
import { InputError, causeOf } from '../text/errors.js';
import { byteSize, printable } from '../text/quote.js';
import { HEAD_BYTES, formatOf } from './format.js';
import { FOLDER, Listing, absolute, type Entry } from './listing.js';

/** Each piece that zlib unpacks costs a trip to its thread, so its default of 16 KiB is several times slower. */
const CHUNK_BYTES = 256 * 2 ** 10;
const LONGEST_NAME = 4096;
/** Most files of a layer are one of these, so they share an object. */
const DATA: Entry = { type: 'file', isExecutable: false };
const SPECIAL: Entry = { type: 'special' };

/** The limits for all the layers that one search reads. */
export interface Limits {
  readonly unpacked: number;
  readonly entries: number;
}

/** A file whose content is wanted. */
export interface Kept {
  readonly path: string;
  readonly mostBytes: number;
}

/** Gives a layer's bytes, and throws at their end unless they match its digest. */
export type LayerSource = (layer: Layer) => AsyncIterable<Uint8Array>;

export function refusePast(limits: Limits, bytes: number, entries: number): void {
  if (bytes > limits.unpacked) {
    throw new InputError(`its top layers unpack to over ${byteSize(limits.unpacked)}, which is the limit`);
  }
  if (entries > limits.entries) {
    throw new InputError(`its top layers hold over ${limits.entries.toLocaleString('en')} files, which is the limit`);
  }
}

/** `start` is the file's first bytes, or all of it if it is kept. */
function entryOf({ type, mode, linkname }: Header, start: Buffer, isKept: boolean): Entry {
  if (type === 'directory') return FOLDER;
  if (type === 'symlink') return { type, target: asText(linkname) };
  if (type === 'link') return { type, target: absolute(asText(linkname)) };
  if (type !== 'file' && type !== 'contiguous-file') return SPECIAL;
  const [isExecutable, format] = [(mode & 0o111) !== 0, formatOf(start)];
  if (!isExecutable && !format && !isKept) return DATA;
  return { type: 'file', isExecutable, format, content: isKept ? start : undefined };
}

/** A stream that takes a tar archive, and adds its entries to the listing. */
function lister(listing: Listing, limits: Limits, kept: Kept | undefined): ReturnType<typeof extract> {
  return extract().on('entry', (header, content, next) => {
    const { name, size } = header;
    const isKept = kept !== undefined && absolute(name) === kept.path;
    try {
      // The header gives the size, so a huge file is refused before it is unpacked.
      refusePast(limits, size, listing.size);
      if (name.length > LONGEST_NAME) throw new Error('a name in it is longer than Linux allows');
      if (isKept && size > kept.mostBytes) {
        throw new InputError(`its ${kept.path} is over ${byteSize(kept.mostBytes)}, which is the limit`);
      }
    } catch (error) {
      next(error as Error);
      return;
    }
    const chunks: Buffer[] = [];
    let wanted = isKept ? size : HEAD_BYTES;
    content.on('data', (data) => {
      const chunk = data as Buffer;
      if (wanted > 0) chunks.push(chunk.subarray(0, wanted));
      wanted -= chunk.length;
    });
    content.on('end', () => {
      listing.add(name, entryOf(header, Buffer.concat(chunks), isKept));
      next();
    });
  });
}

/** Reads the layer to its end, since only its digest shows that it is genuine. It throws an InputError with the cause. */
export async function listLayer(layer: Layer, open: LayerSource, limits: Limits, kept?: Kept): Promise<Listing> {
  const { mediaType = '' } = layer;
  if (mediaType.endsWith('zstd')) throw new InputError('it has a zstd layer. Push or copy the image with gzip');
  const listing = new Listing();
  const progress = { isVerified: false };
  const archive = lister(listing, limits, kept);
  // In Node.js 24, a pipeline that has failed still waits for its source's next chunk, which may be slow to come.
  const failure = new Promise<never>((_, reject) => archive.on('error', reject));
  try {
    const reading = pipeline(
      async function* () {
        yield* open(layer);
        progress.isVerified = true;
      },
      mediaType.endsWith('tar') ? new PassThrough() : createGunzip({ chunkSize: CHUNK_BYTES }),
      async function* (chunks: AsyncIterable<Buffer>) {
        for await (const chunk of chunks) {
          refusePast(limits, (listing.unpackedBytes += chunk.length), 0);
          yield chunk;
        }
      },
      archive,
    );
    await Promise.race([reading, failure]);
    // Gunzip stops early at trailing bytes, and the digest is only checked once the last byte has been read.
    if (!progress.isVerified) throw new Error('it has bytes after its end');
    return listing;
  } catch (error) {
    if (error instanceof InputError) throw error;
    const damage = `its layer ${layer.digest} is truncated or damaged (${causeOf(error)})`;
    throw new InputError(`${printable(damage)}. Copy the image to the registry again`);
  }
}
