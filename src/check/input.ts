// Reads what `check` is given. A named file must be a manifest; a folder may hold anything.
import { dirname, resolve } from 'node:path';
import type { Progress } from '../gather/progress.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import { addDocument, displayName, tryReadText, type Input, type Manifest } from '../manifests/read.js';
import { filesAt, isWithin } from '../manifests/walk.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import type { Report } from '../report/report.js';
import type { Exclusion } from './exclude.js';
import { isKustomization, projectsAmong, type Projects } from './projects.js';
import { isChartTemplate, isChartValues, isMeantAsManifest, mayHoldManifest } from './recognise.js';
import type { RenderOptions, Rendering } from './render.js';
import { SkippedFiles } from './skipped-files.js';
import { Sources, helmSourceOf } from './sources.js';

export interface InputOptions extends RenderOptions {
  readonly render?: true;
  readonly exclude?: readonly string[];
  readonly strict?: true;
  readonly verbose?: true;
}

export interface InputManifest extends Manifest {
  /** The file that decides which definition of a class is nearest: its own, or that of what rendered it. */
  readonly home: string;
  /** The folder of the kustomization that rendered it. */
  readonly overlay?: string;
}

/** A path on the command line. */
interface Argument {
  readonly path: string;
  readonly isFolder: boolean;
  readonly files: readonly string[];
}

class InputReader {
  readonly manifests: InputManifest[] = [];
  readonly skipped = new SkippedFiles();
  readonly #sources = new Sources();
  /** By absolute path, the files that have been read or rendered, and whether each gave a document or an error. */
  readonly #done = new Map<string, boolean>();

  constructor(
    private readonly report: Report,
    private readonly projects: Projects,
    private readonly isExcluded: (file: string) => boolean,
  ) {}

  gaveSomething(file: string): boolean {
    return this.#done.get(resolve(file)) === true;
  }

  /** Adds the objects of a chart or kustomization, in place of the files that they were made from. */
  async addRendering(rendering: Rendering, files: readonly string[]): Promise<void> {
    const { tool, file: home } = rendering;
    this.#done.set(resolve(home), 'error' in rendering || rendering.documents.length > 0);
    if ('error' in rendering) return void this.report.errors.push({ file: home, message: rendering.error });
    const folder = dirname(home);
    if (rendering.documents.length === 0) {
      this.report.notes.push({ file: home, message: 'it renders no object, so nothing in it was checked' });
    }
    if (tool === 'helm') {
      const parts = ['templates', 'charts'].map((name) => resolve(folder, name));
      const own = files.filter((file) => parts.some((part) => isWithin(file, part)) && isChartTemplate(file));
      for (const file of own) this.#done.set(file, true);
    }
    for (const { document, source = home } of rendering.documents) {
      this.#done.set(resolve(source), true);
      if (this.isExcluded(source)) continue;
      const overlay = tool === 'kustomize' ? { overlay: folder } : {};
      this.#add(await this.#sources.traced(document, source), source, { home, ...overlay });
    }
  }

  async addFile(file: string, isNamed: boolean): Promise<void> {
    if (this.#done.has(resolve(file))) return;
    const text = await tryReadText(file, this.report);
    const documents = text === undefined ? [] : isNamed ? [...parseDocuments(text)] : this.#manifestsIn(file, text);
    this.#done.set(resolve(file), text === undefined || documents.length > 0);
    const home = displayName(file);
    for (const document of documents) {
      // A saved file keeps its own lines, because that file is the one to change.
      const comment = file === STANDARD_INPUT ? helmSourceOf(document) : undefined;
      const source = comment && (await this.#sources.fileOf(comment));
      if (!source) this.#add(document, home, { home });
      else if (!this.isExcluded(source)) this.#add(await this.#sources.traced(document, source), source, { home });
    }
  }

  /** The documents to judge in a file that was found in a folder. One manifest makes the whole file a manifest. */
  #manifestsIn(file: string, text: string): Document[] {
    const skip = this.skipped.add.bind(this.skipped, file);
    if (text.includes('{{') && isChartTemplate(file)) return skip('chart');
    if (this.projects.patches.has(resolve(file))) return skip('patch');
    if (isKustomization(file) || isChartValues(file) || !mayHoldManifest(text)) return skip('other');
    const documents = [...parseDocuments(text)];
    const plain = documents.filter((document) => !('isTemplate' in document));
    if (plain.length < documents.length && /^(?:apiVersion|kind):/m.test(text)) {
      skip('template');
      return plain.filter(isMeantAsManifest);
    }
    return plain.some(isMeantAsManifest) ? documents : skip('other');
  }

  #add(document: Document, file: string, origin: Pick<InputManifest, 'home' | 'overlay'>): void {
    const input: Input = { manifests: [], errors: this.report.errors, notes: this.report.notes };
    addDocument(document, file, input);
    for (const manifest of input.manifests) this.manifests.push({ ...manifest, ...origin });
    this.report.skip('kind', input.otherKinds ?? 0);
  }
}

async function argumentsOf(paths: readonly string[], report: Report, exclusion?: Exclusion): Promise<Argument[]> {
  const found: Argument[] = [];
  for (const path of paths) {
    if (path !== STANDARD_INPUT && exclusion?.(path, '.')) continue;
    found.push({ path, ...(await filesAt(path, report, exclusion && ((each) => exclusion(each, path)))) });
  }
  return found;
}

/** Returns the objects to judge. What was skipped, and what could not be read, goes into the report. */
export async function readInput(
  paths: readonly string[],
  options: InputOptions,
  report: Report,
  progress: Progress,
): Promise<InputManifest[]> {
  const exclusion = options.exclude && (await import('./exclude.js')).exclusionOf(options.exclude);
  const given = await argumentsOf(paths, report, exclusion);
  const files = new Map(given.flatMap((argument) => argument.files).map((file) => [resolve(file), file]));
  const projects = await projectsAmong([...files.values()]);
  const roots = ['.', ...given.filter(({ isFolder }) => isFolder).map(({ path }) => path)];
  const reader = new InputReader(report, projects, (file) => roots.some((root) => exclusion?.(file, root)));

  if (options.render) {
    const renderings = await (await import('./render.js')).renderAll(projects.roots, options, progress);
    for (const rendering of renderings) await reader.addRendering(rendering, [...files.keys()]);
  }
  const named = new Set(given.filter(({ isFolder }) => !isFolder).map(({ path }) => resolve(path)));
  for (const [absolute, file] of files) await reader.addFile(file, named.has(absolute));
  reader.skipped.addTo(report, options);

  // The program that made the input may have failed, and empty input must not look like correct input.
  const remarks = options.strict ? report.errors : report.notes;
  if (given.length === 0) remarks.push({ message: '--exclude leaves out every path, so nothing was checked' });
  for (const { path, isFolder, files: own } of given) {
    if (own.some((file) => reader.gaveSomething(file)) || report.errors.some(({ file }) => file === path)) continue;
    const cause = isFolder ? 'the folder holds no manifest' : 'it is empty';
    remarks.push({ file: displayName(path), message: `${cause}, so nothing in it was checked` });
  }
  return reader.manifests;
}
