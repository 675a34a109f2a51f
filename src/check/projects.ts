// The Helm charts and kustomizations among the files of a repository.
import { basename, dirname, resolve } from 'node:path';
import { asList, asName, asObject, type JsonObject } from '../kube/json.js';
import { readText } from '../manifests/files.js';
import { parseDocuments } from '../manifests/yaml.js';
import { CHART_FILE, isChartTemplate } from './recognise.js';

export interface Project {
  readonly tool: 'helm' | 'kustomize';
  /** Its Chart.yaml or kustomization.yaml. */
  readonly file: string;
}

export interface Projects {
  /** The charts that make objects and are no subcharts. */
  readonly charts: Project[];
  /** The kustomizations that no other one includes. */
  readonly overlays: Project[];
  /** The files of the other kustomizations, which are rendered as parts of those. */
  readonly bases: string[];
  /** The absolute paths of the kustomizations' patch files. */
  readonly patches: Set<string>;
}

export function isKustomization(file: string): boolean {
  return /^(?:kustomization\.ya?ml|Kustomization)$/.test(basename(file));
}

/** The fields of a chart or kustomization. A file that cannot be read has none; rendering it reports the cause. */
export async function fieldsOf(file: string): Promise<JsonObject> {
  const [document] = parseDocuments(await readText(file).catch(() => ''));
  return asObject(document && 'value' in document ? document.value : undefined);
}

/** The absolute paths in some lists of a kustomization. An entry is a path, or an object with a `path`. */
function pathsIn(fields: JsonObject, lists: readonly string[], file: string): string[] {
  const entries = lists.flatMap((list) => asList(fields[list]));
  const paths = entries.flatMap((entry) => asName(entry) ?? asName(asObject(entry).path) ?? []);
  return paths.map((path) => resolve(dirname(file), path));
}

async function chartsAmong(files: readonly string[]): Promise<Project[]> {
  const charts = files.filter((file) => basename(file) === CHART_FILE && !isChartTemplate(file));
  const subchartFolders = new Set(charts.map((file) => resolve(dirname(file), 'charts')));
  const roots: Project[] = [];
  for (const file of charts) {
    const isSubchart = subchartFolders.has(resolve(dirname(file), '..'));
    if (!isSubchart && (await fieldsOf(file)).type !== 'library') roots.push({ tool: 'helm', file });
  }
  return roots;
}

export async function projectsAmong(files: readonly string[]): Promise<Projects> {
  const patches = new Set<string>();
  const included = new Set<string>();
  const kustomizations: Project[] = [];
  for (const file of files.filter((each) => isKustomization(each) && !isChartTemplate(each))) {
    const fields = await fieldsOf(file);
    for (const path of pathsIn(fields, ['patches', 'patchesStrategicMerge', 'patchesJson6902'], file))
      patches.add(path);
    for (const path of pathsIn(fields, ['resources', 'bases', 'components'], file)) included.add(path);
    // A Flux Kustomization is often saved under this name, and is an ordinary object with a spec.
    if (fields.kind !== 'Component' && !('spec' in fields)) kustomizations.push({ tool: 'kustomize', file });
  }
  // Kubebuilder leaves patches beside a kustomization that lists them only in a comment, or not at all.
  const folders = new Set(files.filter(isKustomization).map((file) => resolve(dirname(file))));
  for (const file of files.map((each) => resolve(each))) {
    if (/[_.-]patch\.ya?ml$/.test(file) && folders.has(dirname(file)) && !included.has(file)) patches.add(file);
  }
  const isBase = ({ file }: Project): boolean => included.has(resolve(dirname(file)));
  const overlays = kustomizations.filter((each) => !isBase(each));
  const bases = kustomizations.filter(isBase).map(({ file }) => file);
  return { charts: await chartsAmong(files), overlays, bases, patches };
}
