// Finds the programs that a container starts, as the runtime and the kernel do.
import { posix } from 'node:path';
import type { Program } from '../images/programs/facts.js';
import type { Start } from '../images/programs/start.js';
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import type { ImageFiles } from './image-files.js';
import { absolute, type File } from './listing.js';

/** containerd and CRI-O give this to a container whose image sets no PATH. */
const DEFAULT_PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
/** These run their argument. Their releases have names such as tini-static-arm64 and dumb-init_1.2.5_x86_64. */
const INIT = /^(?:tini|dumb-init)(?:[-_].*)?$/;
/** Linux follows this many scripts that are each other's interpreters. */
const MOST_INTERPRETERS = 5;
const MOST_PROGRAMS = 16;

interface Found {
  /** The word that named it. */
  readonly word: string;
  readonly path: string;
  readonly file: File;
}

function isNamed(pattern: RegExp, { word, path }: Found): boolean {
  return [word, path].some((name) => pattern.test(posix.basename(name)));
}

class Search {
  readonly programs: Program[] = [];
  readonly #workingDir: string;
  readonly #folders: readonly string[];
  readonly #words: readonly string[];
  #mounts: { readonly layersRead: number; readonly paths: ReadonlyMap<string, string> } | undefined;

  /** `config` is the part of the image's config that has Entrypoint, Cmd, Env and WorkingDir. */
  constructor(
    private readonly start: Start,
    config: JsonObject,
    private readonly files: ImageFiles,
  ) {
    const [entrypoint = [], cmd = [], env = []] = [config.Entrypoint, config.Cmd, config.Env].map((list) =>
      asList(list).map(asText),
    );
    const { command, args, workingDir = asName(config.WorkingDir), searchPath } = start;
    const ofImage = env.findLast((variable) => variable.startsWith('PATH='))?.slice('PATH='.length);
    this.#workingDir = absolute(workingDir ?? '/');
    this.#folders = (searchPath ?? ofImage ?? DEFAULT_PATH).split(':');
    // A command replaces both the Entrypoint and the Cmd. containerd ignores an Entrypoint that is one empty word.
    const first = command.length > 0 ? command : entrypoint.join() === '' ? [] : entrypoint;
    this.#words = [...first, ...(command.length > 0 || args.length > 0 ? args : cmd)];
  }

  async run(): Promise<void> {
    const [word, ...args] = this.#words;
    if (word === undefined) throw new InputError('neither the pod nor the image gives a command');
    const found = await this.#command(word);
    if (!found) throw new InputError(`the image has no ${quote(word)}${word.includes('/') ? '' : ' on its PATH'}`);
    await this.#follow(found, args, false);
  }

  /** Notes the program, and goes on to its argument if it is a script or an init. */
  async #follow(found: Found, args: readonly string[], isAssumed: boolean): Promise<void> {
    if (this.programs.length >= MOST_PROGRAMS) throw new InputError(`it starts over ${MOST_PROGRAMS} programs in turn`);
    await this.#load(found, isAssumed, 0);
    const isScript = found.file.format?.type === 'script';
    if (!isScript && !isNamed(INIT, found)) return;
    const next = await this.#firstFile(args);
    // A script may take a file of data, and one that is not executable cannot be what it runs.
    if (isScript && !next?.found.file.isExecutable) return;
    if (!next) throw new InputError(`no argument of ${quote(found.word)} names a file in the image`);
    await this.#follow(next.found, next.rest, isAssumed || isScript);
  }

  /** Notes the ELF file that the kernel loads to run this file. */
  async #load({ path, file: { format } }: Found, isAssumed: boolean, depth: number): Promise<void> {
    if (!format) throw new InputError(`${quote(path)} is neither a script nor an ELF program for a known machine`);
    if (format.type === 'elf') {
      this.programs.push({ path, architecture: format.architecture, isAssumed });
      return;
    }
    if (depth >= MOST_INTERPRETERS) throw new InputError(`the interpreters of ${quote(path)} form a loop`);
    const lacking = (word: string): InputError =>
      new InputError(`the image has no ${quote(word)}, which is the interpreter of ${quote(path)}`);
    const interpreter = await this.#fileAt(format.interpreter, format.interpreter);
    if (!interpreter) throw lacking(format.interpreter);
    await this.#load(interpreter, isAssumed, depth + 1);
    // In `#!/usr/bin/env python3` and `#!/usr/bin/dumb-init /bin/sh`, the real interpreter comes second.
    const word = format.words.find((one) => !one.startsWith('-') && !one.includes('='));
    if (word === undefined || !(isNamed(/^env$/, interpreter) || isNamed(INIT, interpreter))) return;
    const real = await this.#command(word);
    if (!real) throw lacking(word);
    await this.#load(real, isAssumed, depth + 1);
  }

  async #firstFile(args: readonly string[]): Promise<{ found: Found; rest: readonly string[] } | undefined> {
    for (const [index, word] of args.entries()) {
      const found = word.startsWith('-') ? undefined : await this.#command(word);
      if (found) return { found, rest: args.slice(index + 1) };
    }
    return undefined;
  }

  /** As in execvp, a word with a slash is a path, and any other is the first executable file of that name on the PATH. */
  async #command(word: string): Promise<Found | undefined> {
    if (word.includes('/')) return this.#fileAt(word, word);
    for (const folder of word === '' ? [] : this.#folders) {
      const found = await this.#fileAt(`${folder || '.'}/${word}`, word);
      if (found?.file.isExecutable) return found;
    }
    return undefined;
  }

  /** Throws where the image alone cannot say what is at the path. */
  async #fileAt(written: string, word: string): Promise<Found | undefined> {
    if (written.includes('$(')) throw new InputError(`${quote(word)} depends on a variable that is set in the cluster`);
    const whole = written.startsWith('/') ? written : `${this.#workingDir}/${written}`;
    const refuse = (mount: string): never => {
      throw new InputError(`${quote(word)} may be in the volume at ${quote(mount)}`);
    };
    // A path that is plainly in a volume needs no layer.
    for (const mount of this.start.mounts) {
      if (`${absolute(whole)}/`.startsWith(posix.join(absolute(mount), '/'))) refuse(mount);
    }
    const { path, entry, trail } = await this.files.resolve(whole);
    for (const [mount, real] of await this.#realMounts()) if (trail.includes(real)) refuse(mount);
    return entry?.type === 'file' ? { word, path, file: entry } : undefined;
  }

  /**
   * Each mount with its path after links, as far as the layers read so far show. Nearly every pod has a mount under the
   * link /var/run, and following that must not cost the layers below the program.
   */
  async #realMounts(): Promise<ReadonlyMap<string, string>> {
    const { layersRead } = this.files;
    if (this.#mounts?.layersRead !== layersRead) {
      const paths = new Map<string, string>();
      for (const mount of this.start.mounts) paths.set(mount, (await this.files.resolve(absolute(mount), false)).path);
      this.#mounts = { layersRead, paths };
    }
    return this.#mounts.paths;
  }
}

/** `config` is the image's whole config. What stops the search is given as `obstacle`, with the programs found before it. */
export async function findPrograms(
  start: Start,
  config: JsonObject,
  files: ImageFiles,
): Promise<{ programs: Program[]; obstacle?: InputError }> {
  const search = new Search(start, asObject(config.config), files);
  try {
    await search.run();
    return { programs: search.programs };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { programs: search.programs, obstacle: error };
  }
}
