// A pull request controls the paths in a release, so each is kept inside the repository or the chart.
import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { isWithin } from '../../manifests/walk.js';
import { quote } from '../../text/quote.js';
import { outputOf } from '../programs.js';
import { Unreadable } from './release.js';

export class Tree {
  /** `root` is a real path. */
  constructor(readonly root: string) {}

  /** The real path, or undefined if nothing is there. As in Flux and Argo CD, an absolute path starts at the root. */
  async find(path: string, from: string = this.root): Promise<string | undefined> {
    const real = await realpath(this.locate(path, from)).catch(() => undefined);
    return real && this.#inside(real, path);
  }

  /** Where the path leads if no link is on the way. */
  locate(path: string, from: string = this.root): string {
    return this.#inside(join(isAbsolute(path) ? this.root : from, path), path);
  }

  /** A CI job keeps its token in .git, which is no part of what Flux or Argo CD gets. */
  #inside(place: string, written: string): string {
    const steps = relative(this.root, place).toLowerCase().split(sep);
    if (isWithin(place, this.root) && !steps.includes('.git')) return place;
    throw new Unreadable('refused', `the path ${quote(written)} leads out of the repository. Keep it inside`);
  }
}

/** The host and path, which are the same in the HTTPS, SSH and scp forms of a URL. */
function bareUrl(url: string): string {
  const bare = url.includes('://')
    ? url.replace(/^.*?:\/\/(?:[^/]*@)?([^/:]*)(?::\d+)?/, '$1')
    : url.replace(/^(?:[^/]*@)?([^/:]*):?\/?/, '$1/');
  return bare.toLowerCase().replace(/(?:\.git)?\/*$/, '');
}

/** A URL for a message, without its login. */
export function withoutLogins(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s]*@/g, '');
}

export class Repository extends Tree {
  #remotes: Promise<string[]> | undefined;

  /** A URL is taken for this repository's, unless the repository has remotes that all differ from it. */
  async mayBeAt(url: string | undefined): Promise<boolean> {
    if (url === undefined) return true;
    const remotes = await (this.#remotes ??= this.#readRemotes());
    return remotes.length === 0 || remotes.includes(bareUrl(url));
  }

  async #readRemotes(): Promise<string[]> {
    // Reading the one file works also where git distrusts the folder's owner, as in a CI job's container. A linked
    // work tree or a submodule keeps that file elsewhere.
    const file = join(this.root, '.git', 'config');
    const where = existsSync(file) ? ['config', '--file', file] : ['-C', this.root, 'config', '--local'];
    const text = await outputOf('git', [...where, '--get-regexp', String.raw`^remote\..*\.url$`]).catch(() => '');
    return [...text.matchAll(/ (\S+)$/gm)].map(([, url = '']) => bareUrl(url));
  }
}

export class Repositories {
  readonly #byRoot = new Map<string, Promise<Repository>>();

  /** `folders` are those on the command line. */
  constructor(private readonly folders: readonly string[]) {}

  /** The git work tree around a file. Outside git, it is the folder that is checked, or else the current one. */
  around(file: string): Promise<Repository> {
    const absolute = resolve(file);
    let root = dirname(absolute);
    while (!existsSync(join(root, '.git')) && root !== dirname(root)) root = dirname(root);
    if (!existsSync(join(root, '.git'))) {
      root = resolve(this.folders.find((folder) => isWithin(absolute, resolve(folder))) ?? '.');
    }
    const repository = this.#byRoot.get(root) ?? realpath(root).then((real) => new Repository(real));
    this.#byRoot.set(root, repository);
    return repository;
  }
}
