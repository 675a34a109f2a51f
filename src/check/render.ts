// Renders charts, kustomizations and releases, a few at a time.
import { realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import pLimit from 'p-limit';
import type { Progress } from '../gather/progress.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import { causeOf } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { renderKustomization } from './kustomize.js';
import { ProgramFailure, outputOf } from './programs.js';
import type { Project } from './projects.js';
import { Charts, type FetchOptions } from './releases/charts.js';
import { PIPE_IT, Unreadable, type Folder, type Release } from './releases/release.js';
import type { Repositories } from './releases/tree.js';
import { expandGlobs, literal, mergeValues, readValues, textOf, valuesText } from './releases/values.js';
import { helmSourceOf, type RenderedDocument } from './source-files.js';

const AT_ONCE = 4;
const RELEASE_NAME = /^(?=.{1,53}$)[a-z\d](?:[a-z\d.-]*[a-z\d])?$/;

export interface RenderOptions extends FetchOptions {
  readonly render?: true;
  readonly namespace?: string | undefined;
  /** The version that charts see as `.Capabilities.KubeVersion`. */
  readonly kubernetesVersion?: string | undefined;
}

export type Rendering = Project & ({ readonly documents: RenderedDocument[] } | { readonly error: string });

/** A value is always joined to its flag, so that it cannot be taken for another flag. */
function flag(name: string, value: string | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}

async function parameterFlags({ parameters }: Release, chart: Folder): Promise<string[]> {
  const flags: string[] = [];
  for (const parameter of parameters) {
    // Helm's own --set-file would read any file that a comma in the name slips in.
    const [value, isString] =
      'file' in parameter
        ? [literal((await textOf(parameter.file, chart)) ?? ''), true]
        : [parameter.value, parameter.isString];
    flags.push(...flag(isString ? 'set-string' : 'set', `${parameter.name}=${value}`));
  }
  return flags;
}

export class Renderer {
  readonly #limit = pLimit(AT_ONCE);
  readonly #charts: Charts;
  /** Helm's output by its arguments and values. Overlays often leave a release of their base as it is. */
  readonly #outputs = new Map<string, Promise<string>>();
  #started = 0;
  #finished = 0;

  constructor(
    private readonly options: RenderOptions,
    private readonly repositories: Repositories,
    private readonly progress: Progress,
  ) {
    this.#charts = new Charts(options, (args) => this.#inTurn(() => outputOf('helm', args)));
  }

  /** A chart is rendered with its default values. */
  async project(project: Project): Promise<Rendering> {
    const folder = dirname(project.file);
    try {
      const documents = await (project.tool === 'helm'
        ? this.#chart(project.file)
        : this.#inTurn(() => renderKustomization(folder)));
      return { ...project, documents };
    } catch (error) {
      return { ...project, error: causeOf(error) };
    }
  }

  /** Throws Unreadable. */
  async release(release: Release): Promise<Document[]> {
    const { name, secrets = [] } = release;
    if (!RELEASE_NAME.test(name)) {
      throw new Unreadable('refused', `Helm does not take ${quote(name)} as the name of a release. Correct the name`);
    }
    const chart = 'url' in release.chart ? await this.#charts.download(release.chart) : release.chart;
    const folder = await this.#charts.complete(chart, await readValues(release.defaults ?? [], chart));
    const values = mergeValues(await readValues(await expandGlobs(release.files ?? [], chart), chart), release.values);
    const args = [
      ...this.#template(release),
      ...Object.entries(release.switches).flatMap(([each, isOn]) => (isOn ? `--${each}` : [])),
      ...(release.apiVersions ?? []).flatMap((version) => flag('api-versions', version)),
      ...(await parameterFlags(release, chart)),
      ...['--values=-', '--', name, folder],
    ];
    if (!this.options.render) throw new Unreadable('needs-render', 'its chart was not rendered. Add --render');
    try {
      return [...parseDocuments(await this.#helm(args, valuesText(values)))];
    } catch (error) {
      if (!(error instanceof ProgramFailure)) throw error;
      const hidden = `\`helm template\` failed. Its message is not shown, since it may quote a Secret. ${PIPE_IT}`;
      throw new Unreadable('render-failed', secrets.length > 0 ? hidden : error.message);
    }
  }

  async close(): Promise<void> {
    this.progress('');
    await this.#charts.close();
  }

  async #chart(file: string): Promise<RenderedDocument[]> {
    // The path is absolute so that Helm cannot take it for a flag, or for a chart in a repository.
    const chart = { tree: await this.repositories.around(file), folder: await realpath(dirname(file)) };
    const text = await this.#helm([...this.#template({}), await this.#charts.complete(chart, {})]);
    return [...parseDocuments(text)].map((document) => {
      const source = helmSourceOf(document);
      return { document, source: source && join(dirname(file), source.path) };
    });
  }

  #template({ namespace, kubernetesVersion }: Partial<Release>): string[] {
    return [
      'template',
      ...flag('namespace', namespace ?? this.options.namespace),
      ...flag('kube-version', kubernetesVersion ?? this.options.kubernetesVersion),
    ];
  }

  #helm(args: readonly string[], values?: string): Promise<string> {
    const key = JSON.stringify([args, values]);
    const output = this.#outputs.get(key) ?? this.#inTurn(() => outputOf('helm', args, values));
    this.#outputs.set(key, output);
    return output;
  }

  #inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    this.#started++;
    return this.#limit(task).finally(() => this.progress(`rendering: ${++this.#finished} of ${this.#started}`));
  }
}
