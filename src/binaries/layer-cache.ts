// Keeps the listings of layers, so that a layer which many images share is read once.
import { LRUCache } from 'lru-cache';
import type { Layer } from '../images/pinned.js';
import { RegistryError } from '../registry/http/transport.js';
import { ImageFiles } from './image-files.js';
import { listLayer, type LayerSource, type Limits } from './layer.js';
import type { Listing } from './listing.js';

const LIMITS: Limits = { unpacked: 8 * 2 ** 30, entries: 500_000 };

export class LayerCache {
  /** The layers that are being read, and those that are damaged or past a limit. */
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
    if (!earlier) {
      const reading = this.#read(layer, open);
      this.#unsettled.set(layer.digest, reading);
      return reading;
    }
    try {
      return await earlier;
    } catch (error) {
      // This image's repository may serve the layer that another one did not.
      if (error instanceof RegistryError) return this.#list(layer, open);
      throw error;
    }
  }

  async #read(layer: Layer, open: LayerSource): Promise<Listing> {
    try {
      const listing = await listLayer(layer, open, LIMITS);
      this.#kept.set(layer.digest, listing);
      this.#unsettled.delete(layer.digest);
      return listing;
    } catch (error) {
      if (error instanceof RegistryError) this.#unsettled.delete(layer.digest);
      throw error;
    }
  }
}
