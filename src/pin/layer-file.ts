// Reads one file out of an image's layers.
import { ImageFiles } from '../binaries/image-files.js';
import { listLayer, type LayerSource } from '../binaries/layer.js';
import type { Layer } from '../images/pinned.js';
import { InputError } from '../text/errors.js';

const MOST_ENTRIES = 500_000;

export interface Limits {
  /** The most bytes that the file may have. */
  readonly file: number;
  /** The most bytes to unpack, from all the layers together, while looking for it. */
  readonly unpacked: number;
}

/** The file at an absolute path as a container would see it, or undefined if the image lacks it. */
export async function readLayerFile(
  path: string,
  layers: readonly Layer[],
  open: LayerSource,
  { file: mostBytes, unpacked }: Limits,
): Promise<Buffer | undefined> {
  const limits = { unpacked, entries: MOST_ENTRIES };
  const files = new ImageFiles(layers, (layer) => listLayer(layer, open, limits, { path, mostBytes }), limits);
  const { entry } = await files.resolve(path);
  if (!entry) return undefined;
  if (entry.type === 'file' && entry.content) return entry.content;
  throw new InputError(`its ${path} is not a regular file`);
}
