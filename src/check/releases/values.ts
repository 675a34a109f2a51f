// Reads and merges a chart's values.
import { stat } from 'node:fs/promises';
import { relative, sep } from 'node:path';
import picomatch from 'picomatch';
import { isObject, type JsonObject } from '../../kube/json.js';
import { readText } from '../../manifests/files.js';
import { filesAt } from '../../manifests/walk.js';
import { parseDocuments } from '../../manifests/yaml.js';
import { causeOf } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { Unreadable, type Folder, type Release, type ValuesFile } from './release.js';

/** As in Helm and Flux, maps are merged key by key, and any other value replaces the earlier one. */
export function mergeValues(...layers: readonly JsonObject[]): JsonObject {
  const merged = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const earlier = merged.get(key);
    merged.set(key, isObject(earlier) && isObject(value) ? mergeValues(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}

/** The parser's own message is left out, because it may quote a secret. */
export function parseValues(text: string, where: string): JsonObject {
  const layers = [...parseDocuments(text)].map((document) => {
    if ('value' in document && isObject(document.value)) return document.value;
    const line = 'error' in document ? document.line : document.lineOf([]);
    throw new Unreadable('values-missing', `line ${line} of ${where} is not a YAML map of values. Correct it`);
  });
  return mergeValues(...layers);
}

/** JSON that Helm's YAML parser reads as it is. That parser refuses or folds some characters that JSON leaves raw. */
export function valuesText(values: JsonObject): string {
  return JSON.stringify(values).replace(
    /[\u007f-\u009f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Escapes text so that Helm's `--set-string` takes it as it is. */
export function literal(text: string): string {
  return text.replace(/[\\,[\]{}]/g, '\\$&');
}

function missing({ path }: ValuesFile): Unreadable {
  return new Unreadable('values-missing', `the values file ${quote(path)} does not exist. Add it, or correct the path`);
}

/** Returns undefined for an optional file that does not exist. */
export async function textOf(file: ValuesFile, chart: Folder): Promise<string | undefined> {
  const real = await (file.tree ? file.tree.find(file.path) : chart.tree.find(file.path, chart.folder));
  if (real === undefined && file.isOptional) return undefined;
  if (real === undefined || !(await stat(real)).isFile()) throw missing(file);
  return readText(real).catch((error: unknown) => {
    throw new Unreadable('values-missing', `the values file ${quote(file.path)} cannot be read: ${causeOf(error)}`);
  });
}

export async function readValues(files: readonly ValuesFile[], chart: Folder): Promise<JsonObject> {
  const layers: JsonObject[] = [];
  for (const file of files) layers.push(parseValues((await textOf(file, chart)) ?? '', quote(file.path)));
  return mergeValues(...layers);
}

/** As in Argo CD, matches come in lexical order, and a file that is also named outright keeps that place. */
export async function expandGlobs(files: readonly ValuesFile[], chart: Folder): Promise<ValuesFile[]> {
  const placeOf = ({ tree, path }: ValuesFile): string => tree?.locate(path) ?? chart.tree.locate(path, chart.folder);
  const named = new Set(files.map(placeOf));
  const expanded = new Map<string, ValuesFile>();
  for (const file of files) {
    if (!/[*?[]/.test(file.path)) {
      expanded.set(placeOf(file), file);
      continue;
    }
    const { tree = chart.tree } = file;
    const inTree = (place: string): string => relative(tree.root, place).split(sep).join('/');
    const pattern = inTree(placeOf(file));
    const base = await tree.find(picomatch.scan(pattern).base);
    const candidates = base === undefined ? [] : (await filesAt(base, { errors: [], notes: [] })).files;
    const isMatch = picomatch(pattern);
    const matches = candidates.filter((place) => isMatch(inTree(place)));
    if (matches.length === 0 && !file.isOptional) throw missing(file);
    for (const place of matches) if (!named.has(place)) expanded.set(place, { ...file, tree, path: inTree(place) });
  }
  return [...expanded.values()];
}

/** As much of a release's values as can be read without downloading its chart. */
export async function knownValues({ chart, files = [], values }: Release): Promise<JsonObject> {
  const layers: JsonObject[] = [];
  for (const file of files) {
    const from = 'tree' in chart ? chart : file.tree && { tree: file.tree, folder: file.tree.root };
    // The release is already reported as unread, so a file that cannot be read adds nothing to that.
    if (from) layers.push(await readValues([file], from).catch(() => ({})));
  }
  return mergeValues(...layers, values);
}
