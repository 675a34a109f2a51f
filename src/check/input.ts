// Reads what `check` is given. A named file must be a manifest; a folder may hold anything.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Progress } from '../gather/progress.js';
import type { Declared } from '../kube/kinds.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import { displayName, tryReadText } from '../manifests/read.js';
import { filesAt, isWithin } from '../manifests/walk.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import type { Report } from '../report/report.js';
import { qualifiedKindOf } from '../report/unread.js';
import { Batch, type InputManifest, type UnreadObject } from './batch.js';
import type { Exclusion } from './exclude.js';
import { placesOf } from './nearer-class.js';
import { isKustomization, projectsAmong, type Project, type Projects } from './projects.js';
import { isChartTemplate, isChartValues, isMeantAsManifest, mayHoldManifest } from './recognise.js';
import { Examiner } from './releases/examine.js';
import { Repositories } from './releases/tree.js';
import { Renderer, type RenderOptions, type Rendering } from './render.js';
import { SkippedFiles } from './skipped-files.js';
import { SourceFiles, helmSourceOf } from './source-files.js';

export interface InputOptions extends RenderOptions {
  readonly exclude?: readonly string[];
  readonly strict?: true;
  readonly verbose?: true;
}

/** A path on the command line. */
interface Argument {
  readonly path: string;
  readonly isFolder: boolean;
  readonly files: readonly string[];
}

class InputReader {
  readonly skipped = new SkippedFiles();
  readonly #sources = new SourceFiles();
  /** By absolute path, the files that have been read or rendered, and whether each gave a document or an error. */
  readonly #done = new Map<string, boolean>();
  /** The real paths of the folders that have such a file, at any depth. */
  #checkedFolders: Set<string> | undefined;

  constructor(
    private readonly projects: Projects,
    private readonly isExcluded: (file: string) => boolean,
  ) {}

  gaveSomething(file: string): boolean {
    return this.#done.get(resolve(file)) === true;
  }

  /** Whether a folder, given by its real path, has a file that was read. Ask only after the last `addFile`. */
  hasChecked(folder: string): boolean {
    this.#checkedFolders ??= new Set(
      [...this.#done.keys()]
        .filter((file) => this.#done.get(file) && existsSync(file))
        .flatMap((file) => [...placesOf(realpathSync(dirname(file)))]),
    );
    return this.#checkedFolders.has(folder);
  }

  /** Leaves files to the program that renders them. */
  leaveToRenderer(files: readonly string[]): void {
    for (const file of files) this.#done.set(resolve(file), true);
  }

  /** Adds the objects of a chart or kustomization, in place of the files that they were made from. */
  async addRendering(rendering: Rendering, batch: Batch): Promise<void> {
    const { tool, file: home } = rendering;
    this.#done.set(resolve(home), 'error' in rendering || rendering.documents.length > 0);
    if ('error' in rendering) return void batch.errors.push({ file: home, message: rendering.error });
    if (rendering.documents.length === 0) {
      batch.notes.push({ file: home, message: 'it renders no object, so nothing in it was checked' });
    }
    const overlay = tool === 'kustomize' ? dirname(home) : undefined;
    for (const { document, source = home } of rendering.documents) {
      this.#done.set(resolve(source), true);
      if (!this.isExcluded(source)) batch.add(await this.#sources.traced(document, source), source, { home, overlay });
    }
  }

  async addFile(file: string, isNamed: boolean, batch: Batch): Promise<void> {
    if (this.#done.has(resolve(file))) return;
    const text = await tryReadText(file, batch);
    const documents = text === undefined ? [] : isNamed ? [...parseDocuments(text)] : this.#manifestsIn(file, text);
    this.#done.set(resolve(file), text === undefined || documents.length > 0);
    const home = displayName(file);
    for (const document of documents) {
      // A saved file keeps its own lines, because that file is the one to change.
      const comment = file === STANDARD_INPUT ? helmSourceOf(document) : undefined;
      const source = comment && (await this.#sources.fileOf(comment));
      if (!source) batch.add(document, home, { home }, text);
      else if (!this.isExcluded(source)) batch.add(await this.#sources.traced(document, source), source, { home });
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
}

async function argumentsOf(paths: readonly string[], report: Report, exclusion?: Exclusion): Promise<Argument[]> {
  const found: Argument[] = [];
  for (const path of paths) {
    if (path !== STANDARD_INPUT && exclusion?.(path, '.')) continue;
    found.push({ path, ...(await filesAt(path, report, exclusion && ((each) => exclusion(each, path)))) });
  }
  return found;
}

/** A chart's Chart.yaml, and the templates of the chart and its subcharts. */
function filesOfChart({ file: chartFile }: Project, files: readonly string[]): string[] {
  const parts = ['templates', 'charts'].map((name) => resolve(dirname(chartFile), name));
  return [chartFile, ...files.filter((file) => parts.some((part) => isWithin(file, part)) && isChartTemplate(file))];
}

/**
 * Renders with their default values the charts that no release installs. Such a chart may itself make the release of
 * another, so that other chart's batch is dropped afterwards. Returns the batches to keep.
 */
async function renderDefaults(
  charts: readonly Project[],
  main: Batch,
  renderer: Renderer,
  fill: (rendering: Rendering) => Promise<Batch>,
): Promise<Batch[]> {
  const folderOf = ({ file }: Project): string => realpathSync(dirname(file));
  const unclaimed = charts.filter((chart) => main.charts.get(folderOf(chart)) !== true);
  const batches = new Map<Rendering, Batch>();
  for (const rendering of await Promise.all(unclaimed.map((chart) => renderer.project(chart)))) {
    batches.set(rendering, await fill(rendering));
  }
  const all = [main, ...batches.values()];
  return [...batches].flatMap(([rendering, batch]) => {
    const folder = folderOf(rendering);
    const claims = all.filter((other) => other !== batch).flatMap((other) => other.charts.get(folder) ?? []);
    // A chart that needs values is not at fault if its release, which has them, is already reported as unread.
    return claims.includes(true) || (claims.length > 0 && 'error' in rendering) ? [] : batch;
  });
}

/** Returns the objects to judge. What was skipped, and what could not be read, goes into the report. */
export async function readInput(
  paths: readonly string[],
  options: InputOptions,
  declared: Declared,
  report: Report,
  progress: Progress,
): Promise<{ manifests: InputManifest[]; unread: UnreadObject[] }> {
  const exclusion = options.exclude && (await import('./exclude.js')).exclusionOf(options.exclude);
  const given = await argumentsOf(paths, report, exclusion);
  const files = new Map(given.flatMap((argument) => argument.files).map((file) => [resolve(file), file]));
  const projects = await projectsAmong([...files.values()]);
  const folders = given.filter(({ isFolder }) => isFolder).map(({ path }) => path);
  const named = new Set(given.filter(({ isFolder }) => !isFolder).map(({ path }) => resolve(path)));
  const { charts, overlays, bases } = options.render ? projects : { charts: [], overlays: [], bases: [] };

  const reader = new InputReader(projects, (file) => ['.', ...folders].some((root) => exclusion?.(file, root)));
  const repositories = new Repositories(folders);
  const renderer = new Renderer(options, repositories, progress);
  const examiner = new Examiner(renderer, repositories, (folder) => reader.hasChecked(folder));
  const main = new Batch(declared);
  const batches = [main];
  try {
    reader.leaveToRenderer([...bases, ...charts.flatMap((chart) => filesOfChart(chart, [...files.keys()]))]);
    for (const rendering of await Promise.all(overlays.map((overlay) => renderer.project(overlay)))) {
      await reader.addRendering(rendering, main);
    }
    for (const [absolute, file] of files) await reader.addFile(file, named.has(absolute), main);
    await examiner.examine(main);
    const ofDefaults = await renderDefaults(charts, main, renderer, async (rendering) => {
      const batch = new Batch(declared);
      await reader.addRendering(rendering, batch);
      await examiner.examine(batch);
      return batch;
    });
    batches.unshift(...ofDefaults);
  } finally {
    await renderer.close();
  }
  for (const { errors, notes, skipped, rendered } of batches) {
    for (const error of errors) report.errors.push(error);
    for (const note of notes) report.notes.push(note);
    for (const { object } of skipped) report.skipKind(qualifiedKindOf(object));
    report.objects += rendered.length;
  }
  reader.skipped.addTo(report, options);

  // The program that made the input may have failed, and empty input must not look like correct input.
  const remarks = options.strict ? report.errors : report.notes;
  if (given.length === 0) remarks.push({ message: '--exclude leaves out every path, so nothing was checked' });
  for (const { path, isFolder, files: own } of given) {
    if (own.some((file) => reader.gaveSomething(file)) || report.errors.some(({ file }) => file === path)) continue;
    const cause = isFolder ? 'the folder holds no manifest' : 'it is empty';
    remarks.push({ file: displayName(path), message: `${cause}, so nothing in it was checked` });
  }
  return { manifests: batches.flatMap(({ manifests }) => manifests), unread: batches.flatMap(({ unread }) => unread) };
}
