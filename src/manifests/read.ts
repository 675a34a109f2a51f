import { asName, asString, isObject, type JsonObject } from '../kube/json.js';
import type { Declared } from '../kube/kinds.js';
import { groupOf, kindOf, type Kind } from '../kube/object.js';
import { fieldOf, type Path } from '../kube/path.js';
import { InputError, causeOf } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { STANDARD_INPUT, readText } from './files.js';
import { formerKind, isMisspeltList, misspeltKind } from './misspelt.js';
import { describeRemark, type Remark } from './remark.js';
import { unquotedValues } from './unquoted.js';
import { filesAt, type Remarks } from './walk.js';
import { parseDocuments, type Document } from './yaml.js';

export { describeRemark, type Remark };

/** Where an object stands in a file that holds it as it is, and so can be edited. */
export interface Place {
  /** The text of the whole file. */
  readonly fileText: string;
  /** The object's document, whose text begins at `offset` in the file's. */
  readonly document: { readonly text: string; readonly value: unknown; readonly offset: number };
  /** The path from the document to the object, which is empty unless the object is an item of a List. */
  readonly path: Path;
}

/** An object of a kind that runtimefit reads, and where it was written. */
export interface Manifest {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file: string;
  /** The text that it was read from. */
  readonly source: string;
  /** An object that was rendered has none. */
  readonly place?: Place | undefined;
  /** The line of the field at `path`. If the file lacks that field, it is the line of the nearest field around it. */
  readonly lineOf: (path: Path) => number;
}

/** An object of a kind that runtimefit does not read. */
export type OtherObject = Omit<Manifest, 'kind'>;

export interface Input extends Remarks {
  readonly manifests: Manifest[];
  /** The configuration, whose `workloads` are read too. */
  readonly declared?: Declared | undefined;
  others?: OtherObject[];
}

function collect(value: unknown, origin: Pick<Manifest, 'file' | 'source' | 'place' | 'lineOf'>, input: Input): void {
  const { file, place, lineOf } = origin;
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
        {
          ...origin,
          place: place && { ...place, path: [...place.path, 'items', index] },
          lineOf: (path) => lineOf(['items', index, ...path]),
        },
        input,
      );
    });
    return;
  }
  const apiVersion = asString(value.apiVersion);
  const former = formerKind(apiVersion, written);
  const kind = kindOf(value, input.declared) ?? former;
  const meant = former ? undefined : misspeltKind(apiVersion ?? '', written ?? '');
  if (written === undefined) {
    // Chart.yaml has an apiVersion too, but no metadata.
    const isMeant = apiVersion !== undefined && isObject(value.metadata);
    (isMeant ? input.errors : input.notes).push(remark('this document has no kind, so it was not checked'));
  } else if (Array.isArray(value.items) && isMisspeltList(written)) {
    input.errors.push(remark(`Kubernetes has no ${quote(written)}. Write "kind: List"`, ['kind']));
  } else if (meant) {
    const expected = [groupOf(meant), 'v1'].filter(Boolean).join('/');
    const fix = `Write "apiVersion: ${expected}" and "kind: ${meant}"`;
    const field = written === meant ? 'apiVersion' : 'kind';
    const fault = apiVersion
      ? `Kubernetes has no ${quote(written)} in ${quote(apiVersion)}`
      : `this ${quote(written)} has no apiVersion`;
    input.errors.push(remark(`${fault}. ${fix}`, [field]));
  } else if (kind) {
    input.manifests.push({ kind, object: value, ...origin });
    for (const [path, bare] of unquotedValues(kind, value)) {
      input.errors.push(
        remark(
          `${fieldOf(path)}: YAML reads this as the ${typeof bare} ${String(bare)}, and Kubernetes takes only a string. Put it in quotes`,
          path,
        ),
      );
    }
  } else (input.others ??= []).push({ object: value, ...origin });
}

/** Give `fileText` if the document was parsed from that file, and was not rendered. */
export function addDocument(document: Document, file: string, input: Input, fileText?: string): void {
  if ('error' in document) return void input.errors.push({ file, line: document.line, message: document.error });
  const { text, value, offset = 0 } = document;
  const place = fileText === undefined ? undefined : { fileText, document: { text, value, offset }, path: [] };
  collect(value, { file, source: fileText ?? text, place, lineOf: (path) => document.lineOf(path) }, input);
}

export function parseManifests(
  text: string,
  file: string,
  input: Input = { manifests: [], errors: [], notes: [] },
): Input {
  // The program that feeds a pipe may have failed, and empty input must not look like correct input.
  if (text.trim() === '') input.notes.push({ file, message: 'it is empty' });
  for (const document of parseDocuments(text)) addDocument(document, file, input, text);
  return input;
}

export function displayName(file: string): string {
  return file === STANDARD_INPUT ? '(standard input)' : file;
}

/** Returns undefined for a file that cannot be read, and adds the cause to the errors. */
export async function tryReadText(file: string, { errors }: Remarks): Promise<string | undefined> {
  try {
    return await readText(file);
  } catch (error) {
    errors.push({ file: displayName(file), message: causeOf(error) });
    return undefined;
  }
}

/** Reads files, folders and `-`, taking every file for a manifest. What cannot be read is listed, and the rest is read. */
export async function readManifests(paths: readonly string[], declared?: Declared): Promise<Input> {
  const input: Input = { manifests: [], errors: [], notes: [], declared };
  const seen = new Set<string>();
  for (const path of paths) {
    for (const file of (await filesAt(path, input)).files) {
      const text = seen.has(file) ? undefined : await tryReadText(file, input);
      seen.add(file);
      if (text !== undefined) parseManifests(text, displayName(file), input);
    }
  }
  return input;
}

/** Reads `--state`. A cluster that was read only in part would give wrong verdicts, so any error is thrown. */
export async function readState(paths: readonly string[], declared?: Declared): Promise<Manifest[]> {
  const { manifests, errors } = await readManifests(paths, declared);
  if (errors[0]) throw new InputError(describeRemark(errors[0]));
  return manifests;
}
