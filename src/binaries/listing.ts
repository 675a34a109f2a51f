// What one layer adds to an image's files, and what it deletes from the layers below.
import { posix } from 'node:path';
import type { Format } from './format.js';

export interface File {
  readonly type: 'file';
  readonly isExecutable: boolean;
  readonly format?: Format | undefined;
  /** Only a file that the reader was asked to keep has this. */
  readonly content?: Buffer | undefined;
}

export type Entry =
  | File
  | { readonly type: 'folder' | 'special' }
  | { readonly type: 'symlink'; readonly target: string }
  /** A hard link to a file in a lower layer. One within a layer is listed as the file itself. */
  | { readonly type: 'link'; readonly target: string };

export const FOLDER: Entry = { type: 'folder' };

const WHITEOUT = '.wh.';
const OPAQUE = '.wh..wh..opq';
const MOST_LINKS = 8;
/** A long name counts as one entry for each so many characters, so that the count of entries bounds their memory. */
const CHARACTERS_PER_ENTRY = 200;

/** An absolute path without `.`, `..` or a final slash. */
export function absolute(name: string): string {
  return /^[/.]|\/[/.]|\/$/.test(name) ? posix.resolve('/', name) : `/${name}`;
}

export class Listing {
  /** The number of entries, with the folders that they imply. */
  size = 0;
  unpackedBytes = 0;
  readonly #entries = new Map<string, Entry>([['/', FOLDER]]);
  readonly #deleted = new Set<string>();
  readonly #emptied = new Set<string>();

  get(path: string): Entry | undefined {
    return this.#entries.get(path);
  }

  /** Whether the layer hides what the layers below it have at this path. */
  hides(path: string): boolean {
    if (path === '/') return false;
    const folder = posix.dirname(path);
    const isReplaced = (this.#entries.get(folder)?.type ?? 'folder') !== 'folder';
    return isReplaced || this.#deleted.has(path) || this.#emptied.has(folder) || this.hides(folder);
  }

  /** Takes the archive's entries in order. A later one replaces an earlier one of the same name. */
  add(name: string, entry: Entry): void {
    const path = this.#withFolders(absolute(name));
    const start = path.lastIndexOf('/') + 1;
    this.#count(path.length + ('target' in entry ? entry.target.length : 0));
    if (!path.startsWith(WHITEOUT, start)) {
      this.#entries.set(path, entry.type === 'link' ? (this.#entries.get(entry.target) ?? entry) : entry);
    } else if (path.slice(start) === OPAQUE) this.#emptied.add(posix.dirname(path));
    else this.#deleted.add(path.slice(0, start) + path.slice(start + WHITEOUT.length));
  }

  #count(characters: number): void {
    this.size += Math.ceil(characters / CHARACTERS_PER_ENTRY);
  }

  /** Lists the folders that an archive left out. As in containerd, a path is written through the layer's own links. */
  #withFolders(path: string, links = 0): string {
    const missing: string[] = [];
    let folder = posix.dirname(path);
    for (; !this.#entries.has(folder); folder = posix.dirname(folder)) missing.push(folder);
    const known = this.#entries.get(folder);
    if (known?.type === 'symlink' && links < MOST_LINKS) {
      return this.#withFolders(posix.resolve(folder, '..', known.target, `.${path.slice(folder.length)}`), links + 1);
    }
    for (const implied of missing) {
      this.#count(implied.length);
      this.#entries.set(implied, FOLDER);
    }
    return path;
  }
}
