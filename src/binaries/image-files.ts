// An image's files as a container sees them. A layer is read only when those above it leave a question open.
import { posix } from 'node:path';
import type { Layer } from '../images/pinned.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { refusePast, type Limits } from './layer.js';
import { FOLDER, type Entry, type Listing } from './listing.js';

/** Linux gives up on a path after this many symbolic links. */
const MOST_LINKS = 40;
/** Far more than any real search takes. It bounds the work that a made-up `PATH` and arguments can cause. */
const MOST_STEPS = 20_000;

export interface Resolved {
  /** The path without links. Past a part that does not exist, it goes on as written. */
  readonly path: string;
  readonly entry: Entry | undefined;
  /** Each folder, link and file that the path led through, and the path itself. */
  readonly trail: readonly string[];
}

export class ImageFiles {
  /** The layers that have been read, from the top. */
  readonly #listings: Listing[] = [];
  #steps = 0;

  /** `layers` is in the manifest's order, with the top one last. */
  constructor(
    private readonly layers: readonly Layer[],
    private readonly list: (layer: Layer) => Promise<Listing>,
    private readonly limits: Limits,
  ) {}

  get layersRead(): number {
    return this.#listings.length;
  }

  /** Follows an absolute path. With `readsMore` false, it goes by the layers that have been read so far. */
  async resolve(written: string, readsMore = true): Promise<Resolved> {
    const ahead = written.split('/').reverse();
    const trail: string[] = [];
    let path = '/';
    let entry: Entry | undefined = FOLDER;
    for (let links = 0, name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      if (++this.#steps > MOST_STEPS) throw new InputError('its command has too many paths to follow');
      const next = posix.join(path, name);
      const isInFolder: boolean = entry?.type === 'folder';
      const found: Entry | undefined = isInFolder ? await this.#entryAt(next, 0, readsMore) : undefined;
      trail.push(next);
      if (found?.type !== 'symlink') [path, entry] = [next, found];
      else if (++links > MOST_LINKS) throw new InputError(`the links at ${quote(written)} form a loop`);
      else {
        ahead.push(...found.target.split('/').reverse());
        if (found.target.startsWith('/')) path = '/';
      }
    }
    return { path, entry, trail };
  }

  async #entryAt(path: string, top: number, readsMore: boolean): Promise<Entry | undefined> {
    if (path === '/') return FOLDER;
    for (let depth = top; ; depth++) {
      const listing = this.#listings[depth] ?? (readsMore ? await this.#readNext() : undefined);
      const entry = listing?.get(path);
      if (entry) return entry.type === 'link' ? this.#entryAt(entry.target, depth + 1, readsMore) : entry;
      if (!listing || listing.hides(path)) return undefined;
    }
  }

  async #readNext(): Promise<Listing | undefined> {
    const layer = this.layers.at(-1 - this.#listings.length);
    if (!layer) return undefined;
    // A layer is no smaller unpacked, so a large one is refused before it is fetched.
    this.#refusePastLimits(layer.size);
    const listing = await this.list(layer);
    this.#listings.push(listing);
    this.#refusePastLimits(0);
    return listing;
  }

  #refusePastLimits(moreBytes: number): void {
    const total = (part: 'unpackedBytes' | 'size'): number => this.#listings.reduce((sum, one) => sum + one[part], 0);
    refusePast(this.limits, total('unpackedBytes') + moreBytes, total('size'));
  }
}
