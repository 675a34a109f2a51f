// Takes the documents out of files and renderings, and remembers which files those covered.
import { readdir, realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { STANDARD_INPUT } from '../manifests/files.js';
import { displayName, tryReadText } from '../manifests/read.js';
import { filesAt } from '../manifests/walk.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import type { Batch } from './batch.js';
import { isKustomization, type Projects } from './projects.js';
import { isChartTemplate, isChartValues, isMeantAsManifest, mayHoldManifest } from './recognise.js';
import type { Rendering } from './render.js';
import { SkippedFiles } from './skipped-files.js';
import { SourceFiles, helmSourceOf } from './source-files.js';
import { unreadHelmCharts } from './unread.js';

function realPathOf(file: string): Promise<string> {
  return realpath(file).catch(() => file);
}

export class InputReader {
  readonly skipped = new SkippedFiles();
  readonly #sources = new SourceFiles();
  /** By absolute path, the files that have been read or rendered, and whether each gave a document or an error. */
  readonly #done = new Map<string, boolean>();
  #doneByRealPath: Promise<Map<string, boolean>> | undefined;

  constructor(
    private readonly projects: Projects,
    private readonly isExcluded: (file: string) => boolean,
  ) {}

  gaveSomething(file: string): boolean {
    return this.#done.get(resolve(file)) === true;
  }

  /**
   * Whether a folder's kustomization was rendered, or else all of its files were read. The folder is given by its real
   * path. Ask only after the last `addFile`.
   */
  async hasChecked(folder: string): Promise<boolean> {
    this.#doneByRealPath ??= Promise.all(
      Array.from(this.#done, async ([file, gave]) => [await realPathOf(file), gave] as const),
    ).then((entries) => new Map(entries));
    const done = await this.#doneByRealPath;
    const kustomization = (await readdir(folder)).find(isKustomization);
    if (kustomization) return done.get(await realPathOf(join(folder, kustomization))) === true;
    const { files } = await filesAt(folder, { errors: [], notes: [] }, this.isExcluded);
    return files.length > 0 && (await Promise.all(files.map(realPathOf))).every((file) => done.has(file));
  }

  /** Leaves files to the program that renders them. */
  leaveToRenderer(files: readonly string[]): void {
    for (const file of files) this.#done.set(resolve(file), true);
  }

  /** Adds the objects of a chart or kustomization, in place of the files that they were made from. */
  async addRendering(rendering: Rendering, batch: Batch): Promise<void> {
    const { tool, file: home } = rendering;
    this.#done.set(resolve(home), 'error' in rendering || rendering.documents.length > 0);
    if ('error' in rendering) {
      const unread = tool === 'kustomize' && (await unreadHelmCharts(home, rendering.error));
      if (unread) batch.unread.push(unread);
      else batch.errors.push({ file: home, message: rendering.error });
      return;
    }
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
