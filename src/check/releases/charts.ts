// Gives Helm a folder for each chart. The repository is never written to.
import { cp, mkdir, mkdtemp, readFile, readdir, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { asList, asName, asObject, asText, type JsonObject } from '../../kube/json.js';
import { InputError, causeOf } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { ProgramFailure } from '../programs.js';
import { fieldsOf } from '../projects.js';
import { CHART_FILE } from '../recognise.js';
import { PIPE_IT, Unreadable, type Folder, type RemoteChart } from './release.js';
import { Tree, withoutLogins } from './tree.js';
import { valuesText } from './values.js';

export interface FetchOptions {
  readonly fetchCharts?: true;
  readonly plainHttp?: true;
  readonly caFile?: string;
}

/** Helm would hand any other scheme to a plug-in, and would take a bare name for a local folder. */
const REPOSITORY_URL = /^(?:https?|oci):\/\/[^\s/]/;
const CHART_NAME = /^\w[\w.-]*(?:\/\w[\w.-]*)*$/;
const DEEPEST_DEPENDENCY = 5;
/** Links that lead to each other's folders would make a copy endless. */
const MOST_FILES = 20_000;

function describeChart({ url, name, version }: RemoteChart): string {
  const which = name === undefined ? '' : `${quote(name)} from `;
  return `${which}${quote(withoutLogins(url))}${version === undefined ? '' : ` at ${quote(version)}`}`;
}

function pullArguments(chart: RemoteChart, plainHttp: boolean): string[] {
  const { name, version } = chart;
  const url = chart.url.replace(/\/+$/, '');
  if (!REPOSITORY_URL.test(url) || (name === undefined ? !url.startsWith('oci:') : !CHART_NAME.test(name))) {
    throw new Unreadable('refused', `${describeChart(chart)} is not a chart in an HTTP or OCI repository. ${PIPE_IT}`);
  }
  const flags = version === undefined ? [] : [`--version=${version}`];
  if (!url.startsWith('oci:')) return [...flags, `--repo=${url}`, '--', name ?? ''];
  return [...flags, ...(plainHttp ? ['--plain-http'] : []), '--', name === undefined ? url : `${url}/${name}`];
}

/** The dependencies that the chart lists and its `charts` folder lacks, at the versions of its lock file. */
async function missingDependencies(folder: string): Promise<JsonObject[]> {
  const listedIn = async (...files: string[]): Promise<JsonObject[]> =>
    (await Promise.all(files.map((file) => fieldsOf(join(folder, file))))).flatMap(({ dependencies }) =>
      asList(dependencies).map(asObject),
    );
  const wanted = await listedIn(CHART_FILE, 'requirements.yaml');
  if (wanted.length === 0) return [];
  const present = new Set<unknown>();
  for (const entry of await readdir(join(folder, 'charts')).catch(() => [])) {
    const packed = /^(.+?)-v?\d+\.\d.*\.tgz$/.exec(entry)?.[1];
    present.add(packed ?? (await fieldsOf(join(folder, 'charts', entry, CHART_FILE))).name);
  }
  const locked = await listedIn('Chart.lock', 'requirements.lock');
  return wanted
    .map((dependency, index) => (locked[index]?.name === dependency.name ? (locked[index] ?? dependency) : dependency))
    .filter(({ name, repository }) => !present.has(name) && asName(repository) !== undefined);
}

export class Charts {
  #scratch: Promise<string> | undefined;
  readonly #downloads = new Map<string, Promise<Folder>>();
  readonly #completed = new Map<string, Promise<string>>();

  constructor(
    private readonly options: FetchOptions,
    private readonly helm: (args: readonly string[]) => Promise<string>,
  ) {}

  /** Downloads each chart and version once. */
  async download(chart: RemoteChart): Promise<Folder> {
    const args = pullArguments(chart, chart.plainHttp === true || this.options.plainHttp === true);
    if (!this.options.fetchCharts) {
      const message = `the chart ${describeChart(chart)} must be downloaded. Add --fetch-charts`;
      throw new Unreadable('needs-fetch', message, true);
    }
    const key = JSON.stringify(args);
    const download = this.#downloads.get(key) ?? this.#pull(chart, args);
    this.#downloads.set(key, download);
    return download;
  }

  /** The chart's own folder, or a copy if it lacks dependencies or is to have other default values. */
  complete(chart: Folder, defaults: JsonObject): Promise<string> {
    const text = Object.keys(defaults).length > 0 ? valuesText(defaults) : undefined;
    const key = JSON.stringify([chart.folder, text]);
    const completed = this.#completed.get(key) ?? this.#complete(chart, text);
    this.#completed.set(key, completed);
    return completed;
  }

  async close(): Promise<void> {
    if (this.#scratch) await rm(await this.#scratch, { recursive: true, force: true });
  }

  async #newFolder(): Promise<string> {
    this.#scratch ??= mkdtemp(join(tmpdir(), 'runtimefit-')).then((folder) => realpath(folder));
    return mkdtemp(join(await this.#scratch, 'chart-'));
  }

  async #pull(chart: RemoteChart, args: readonly string[]): Promise<Folder> {
    const into = await this.#newFolder();
    try {
      // Given an authority, Helm ignores --plain-http.
      const trust = args.includes('--plain-http') ? [] : await this.#trust();
      await this.helm(['pull', '--untar', `--untardir=${into}`, ...trust, ...args]);
    } catch (error) {
      if (!(error instanceof ProgramFailure)) throw error;
      const message = `the chart ${describeChart(chart)} was not downloaded. ${withoutLogins(error.message)}`;
      throw new Unreadable('download-failed', message);
    }
    // Helm also leaves an empty folder, named after the archive.
    const chartFile = (await readdir(into, { recursive: true })).find((file) => basename(file) === CHART_FILE);
    const folder = join(into, chartFile ?? CHART_FILE, '..');
    return { tree: new Tree(folder), folder };
  }

  /** Helm's flag replaces the authorities that are trusted, while ours adds one. */
  async #trust(): Promise<string[]> {
    const { caFile } = this.options;
    if (caFile === undefined) return [];
    const own = await readFile(caFile, 'utf8').catch((error: unknown) => {
      throw new InputError(`--ca-file ${caFile}: ${causeOf(error)}`);
    });
    const { rootCertificates } = await import('node:tls');
    const bundle = join(await this.#newFolder(), 'authorities.pem');
    await writeFile(bundle, [...rootCertificates, own].join('\n'));
    return [`--ca-file=${bundle}`];
  }

  async #complete(chart: Folder, defaults: string | undefined): Promise<string> {
    if (defaults === undefined && (await missingDependencies(chart.folder)).length === 0) return chart.folder;
    const copy = await this.#newFolder();
    await this.#copy(chart, copy, []);
    if (defaults !== undefined) await writeFile(join(copy, 'values.yaml'), defaults);
    return copy;
  }

  /** `dependents` are the charts that need this one. */
  async #copy({ tree, folder }: Folder, copy: string, dependents: readonly string[]): Promise<void> {
    if (dependents.includes(folder) || dependents.length > DEEPEST_DEPENDENCY) {
      throw new Unreadable(
        'refused',
        `its chart's dependencies form a circle, or nest over ${DEEPEST_DEPENDENCY} deep`,
      );
    }
    let files = 0;
    const filter = async (path: string): Promise<boolean> => {
      if (++files > MOST_FILES) throw new InputError(`it has over ${MOST_FILES} files`);
      return basename(path) !== '.git' && (await tree.find(relative(tree.root, path))) !== undefined;
    };
    await cp(folder, copy, { recursive: true, dereference: true, filter }).catch((error: unknown) => {
      throw error instanceof Unreadable
        ? error
        : new Unreadable('refused', `its chart cannot be copied: ${causeOf(error)}`);
    });
    for (const dependency of await missingDependencies(folder)) {
      const subchart = await this.#dependency(dependency, { tree, folder });
      await mkdir(join(copy, 'charts'), { recursive: true });
      await this.#copy(subchart, await mkdtemp(join(copy, 'charts', 'chart-')), [...dependents, folder]);
    }
  }

  async #dependency({ name, repository, version }: JsonObject, chart: Folder): Promise<Folder> {
    const url = asText(repository);
    if (!url.startsWith('file://')) {
      return this.download({ url, name: asText(name), version: asName(asText(version)) });
    }
    const folder = await chart.tree.find(url.slice('file://'.length), chart.folder);
    if (folder !== undefined) return { ...chart, folder };
    throw new Unreadable('source-missing', `its chart's dependency ${quote(url)} does not exist. Correct the path`);
  }
}
