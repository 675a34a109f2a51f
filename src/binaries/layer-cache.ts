// Keeps the listings of layers, so that a layer which many images share is read once.
import { LRUCache } from 'lru-cache';
import type { Layer } from '../images/pinned.js';
import { ImageFiles } from './image-files.js';
import { listLayer, type LayerSource, type Limits } from './layer.js';
import type { Listing } from './listing.js';

const LIMITS: Limits = { unpacked: 8 * 2 ** 30, entries: 500_000 };

export class LayerCache {
  /** The layers that are being read, and those that could not be. */
  readonly #unsettled = new Map<string, Promise<Listing>>();
  readonly #kept = new LRUCache<string, Listing>({
    maxSize: LIMITS.entries,
    sizeCalculation: ({ size }) => size + 10,
  });

  filesOf(layers: readonly Layer[], open: LayerSource): ImageFiles {
    return new ImageFiles(layers, (layer) => this.#list(layer, open), LIMITS);
  }

  async #list(layer: Layer, open: LayerSource): Promise<Listing> {
    const earlier = this.#kept.get(layer.digest) ?? this.#unsettled.get(layer.digest);
    if (earlier) return earlier;
    const reading = listLayer(layer, open, LIMITS);
    this.#unsettled.set(layer.digest, reading);
    const listing = await reading;
    this.#kept.set(layer.digest, listing);
    this.#unsettled.delete(layer.digest);
    return listing;
  }
}
