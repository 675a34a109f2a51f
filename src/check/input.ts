// Reads what `check` is given. A named file must be a manifest; a folder may hold anything.
import { resolve } from 'node:path';
import type { Progress } from '../gather/progress.js';
import type { Declared } from '../kube/kinds.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import { displayName } from '../manifests/read.js';
import { filesAt } from '../manifests/walk.js';
import type { Report } from '../report/report.js';
import { qualifiedKindOf } from '../report/unread.js';
import { Batch, type InputManifest, type UnreadObject } from './batch.js';
import { filesOfChart, renderDefaults } from './default-charts.js';
import type { Exclusion } from './exclude.js';
import { InputReader } from './input-reader.js';
import { projectsAmong } from './projects.js';
import { Examiner } from './releases/examine.js';
import { Repositories } from './releases/tree.js';
import { Renderer, type RenderOptions } from './render.js';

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
