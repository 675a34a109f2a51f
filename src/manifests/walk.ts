// Finds the YAML and JSON files in a folder.
import type { Dirent } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { join, sep } from 'node:path';
import { causeOf, codeOf } from '../text/errors.js';
import { listed } from '../text/quote.js';
import { STANDARD_INPUT } from './files.js';
import type { Remark } from './remark.js';

const FILE_NAME = /\.(?:ya?ml|json)$|^Kustomization$/i;

export interface Remarks {
  readonly errors: Remark[];
  readonly notes: Remark[];
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

class Walk {
  readonly files: string[] = [];
  /** The real paths of the folders that have been read. Each is read once, however many links lead to it. */
  readonly #visited = new Set<string>();
  /** Linked folders wait until the end, so that a file is known by its own path where it has one in the tree. */
  readonly #links: string[] = [];
  /** Any of these may have been meant to lead to a folder of manifests. */
  readonly #brokenLinks: string[] = [];

  constructor(
    private readonly remarks: Remarks,
    private readonly isExcluded: (path: string) => boolean,
  ) {}

  async from(root: string): Promise<void> {
    await this.#folder(root);
    for (const link of this.#links) await this.#folder(link);
    if (this.#brokenLinks.length > 0) {
      this.remarks.notes.push({ message: `skipped links that lead nowhere: ${listed(this.#brokenLinks)}` });
    }
  }

  async #folder(path: string): Promise<void> {
    try {
      const real = await realpath(path);
      if (this.#visited.has(real)) return;
      const [root] = this.#visited;
      this.#visited.add(real);
      if (root !== undefined && isWithin(root, real)) {
        this.remarks.notes.push({
          file: path,
          message: 'this link leads to a folder above it, so it was not followed',
        });
        return;
      }
      const entries = await readdir(path, { withFileTypes: true });
      for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) await this.#entry(path, entry);
    } catch (error) {
      this.remarks.errors.push({ file: path, message: causeOf(error) });
    }
  }

  async #entry(folder: string, entry: Dirent): Promise<void> {
    const path = join(folder, entry.name);
    const isWanted = FILE_NAME.test(entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') return;
    if ((entry.isFile() && !isWanted) || this.isExcluded(path)) return;
    if (entry.isDirectory()) return this.#folder(path);
    try {
      const target = entry.isSymbolicLink() ? await stat(path) : entry;
      if (target.isDirectory()) this.#links.push(path);
      else if (isWanted && target.isFile()) this.files.push(path);
      // Reading a pipe or a device might never end.
      else if (isWanted) this.remarks.errors.push({ file: path, message: 'it is not a regular file' });
    } catch (error) {
      if (!isWanted && codeOf(error) !== 'EACCES') this.#brokenLinks.push(path);
      else this.remarks.errors.push({ file: path, message: `this link cannot be followed: ${causeOf(error)}` });
    }
  }
}

/**
 * The files that a path on the command line stands for. A folder gives its YAML and JSON files at any depth, without
 * hidden ones and node_modules. What cannot be read goes into `remarks`, and hides nothing else.
 */
export async function filesAt(
  path: string,
  remarks: Remarks,
  isExcluded?: (path: string) => boolean,
): Promise<{ files: string[]; isFolder: boolean }> {
  // If the path cannot be examined, reading it as a file reports why.
  const found = path === STANDARD_INPUT ? undefined : await stat(path).catch(() => undefined);
  if (!found?.isDirectory()) return { files: [path], isFolder: false };
  const errorsBefore = remarks.errors.length;
  const walk = new Walk(remarks, isExcluded ?? (() => false));
  await walk.from(path);
  if (walk.files.length === 0 && remarks.errors.length === errorsBefore && !isExcluded) {
    remarks.errors.push({ file: path, message: 'the folder has no .yaml, .yml or .json file' });
  }
  return { files: walk.files, isFolder: true };
}
