import { asName, asString, isObject, type JsonObject } from '../kube/json.js';
import { groupOf, kindOf, type Kind } from '../kube/object.js';
import { fieldOf, type Path } from '../kube/path.js';
import { InputError, causeOf } from '../text/errors.js';
import { printable, quote } from '../text/quote.js';
import { STANDARD_INPUT, filesUnder, readText } from './files.js';
import { misspeltKind } from './misspelt.js';
import { unquotedValues } from './unquoted.js';
import { parseDocuments } from './yaml.js';

/** An object of a kind that we read, and where it was written. */
export interface Manifest {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file: string;
  /** Of the value, or of the nearest thing around it that the file has. */
  lineOf(path: Path): number;
}

export interface Remark {
  readonly message: string;
  readonly file?: string | undefined;
  readonly line?: number | undefined;
}

export interface Input {
  readonly manifests: Manifest[];
  /** What could not be read. */
  readonly errors: Remark[];
  readonly notes: Remark[];
}

export function describeRemark({ file, line, message }: Remark): string {
  const place = [file, line].filter((part) => part !== undefined).join(':');
  return printable(place === '' ? message : `${place}: ${message}`);
}

function collect(value: unknown, file: string, lineOf: (path: Path) => number, input: Input): void {
  const remark = (message: string, path: Path = []): Remark => ({ file, line: lineOf(path), message });
  if (!isObject(value)) {
    (Array.isArray(value) ? input.notes : input.errors).push(remark(`${quote(value)} is not a Kubernetes object`));
    return;
  }
  const written = asName(value.kind);
  if (Array.isArray(value.items) && written?.endsWith('List')) {
    // The items of a typed list, such as the API server's PodList, carry no kind of their own.
    const defaults = written === 'List' ? {} : { apiVersion: value.apiVersion, kind: written.slice(0, -'List'.length) };
    value.items.forEach((item: unknown, index) => {
      collect(
        isObject(item) ? { ...defaults, ...item } : item,
        file,
        (path) => lineOf(['items', index, ...path]),
        input,
      );
    });
    return;
  }
  const kind = kindOf(value);
  const apiVersion = asString(value.apiVersion);
  const meant = misspeltKind(apiVersion ?? '', written ?? '');
  if (written === undefined) {
    // Chart.yaml has an apiVersion too, but no metadata.
    const isMeant = apiVersion !== undefined && isObject(value.metadata);
    (isMeant ? input.errors : input.notes).push(remark(`has no kind, so it was not checked`));
  } else if (meant) {
    const expected = [groupOf(meant), 'v1'].filter(Boolean).join('/');
    const fix = `Write "apiVersion: ${expected}" and "kind: ${meant}"`;
    const field = written === meant ? 'apiVersion' : 'kind';
    input.errors.push(remark(`Kubernetes has no ${quote(written)} in ${quote(apiVersion ?? '')}. ${fix}`, [field]));
  } else if (kind) {
    input.manifests.push({ kind, object: value, file, lineOf });
    for (const [path, bare] of unquotedValues(kind, value)) {
      input.errors.push(
        remark(
          `${fieldOf(path)}: YAML reads this as the ${typeof bare} ${String(bare)}, and Kubernetes takes only a string. Put it in quotes`,
          path,
        ),
      );
    }
  }
}

export function parseManifests(
  text: string,
  file: string,
  input: Input = { manifests: [], errors: [], notes: [] },
): Input {
  // What feeds a pipe may have failed, and nothing found must not look like nothing wrong.
  if (text.trim() === '') input.notes.push({ file, message: 'it is empty' });
  for (const document of parseDocuments(text)) {
    if ('error' in document) input.errors.push({ file, line: document.line, message: document.error });
    else collect(document.value, file, (path) => document.lineOf(path), input);
  }
  return input;
}

export function displayName(file: string): string {
  return file === STANDARD_INPUT ? '(standard input)' : file;
}

/** Reads files, folders and `-`. What cannot be read is listed, and the rest is still read. */
export async function readManifests(paths: readonly string[]): Promise<Input> {
  const input: Input = { manifests: [], errors: [], notes: [] };
  const files = new Set<string>();
  for (const path of paths) {
    try {
      const found = await filesUnder(path);
      if (found.length === 0) throw new InputError('the folder has no .yaml, .yml or .json file');
      found.forEach((file) => files.add(file));
    } catch (error) {
      input.errors.push({ file: path, message: causeOf(error) });
    }
  }
  for (const file of files) {
    try {
      parseManifests(await readText(file), displayName(file), input);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      input.errors.push({ file: displayName(file), message: error.message });
    }
  }
  return input;
}

/** For `--state`: a cluster read in part would give wrong verdicts, so any fault stops it. */
export async function readState(paths: readonly string[]): Promise<Manifest[]> {
  const { manifests, errors } = await readManifests(paths);
  if (errors[0]) throw new InputError(describeRemark(errors[0]));
  return manifests;
}
