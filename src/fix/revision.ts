// Collects edits of manifests, and writes them into their files.
import { realpath } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { describeEdit, editsUnder, type Edit } from '../kube/edit.js';
import type { JsonObject } from '../kube/json.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import { displayName, type Manifest, type Place, type Remark } from '../manifests/read.js';
import { replaceText } from '../manifests/replace-file.js';
import { countLines, split } from '../manifests/split.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import { InputError } from '../text/errors.js';
import { applyEdits } from './apply.js';
import { DocumentText, UNUSUAL, Uneditable, spliced, type Splice } from './splices.js';
import { unifiedDiff } from './unified-diff.js';

/** Edits of one manifest that its text can take. */
export interface Change {
  readonly manifest: Manifest;
  readonly place: Place;
  readonly edits: readonly Edit[];
  /** The object with the edits. */
  readonly object: JsonObject;
  /** Their positions are in the text of the whole file. */
  readonly splices: readonly Splice[];
}

/** The document that was edited last. The items of a List come one after another, and share it. */
let latest: { readonly document: Place['document']; readonly text: DocumentText } | undefined;

/** Returns the change, or why there can be none, in words that follow "not fixed, because". It touches no file. */
export function changeOf(manifest: Manifest, edits: readonly Edit[]): Change | string {
  const { place } = manifest;
  if (manifest.file === displayName(STANDARD_INPUT)) return 'it came from standard input';
  if (!place) return 'it was rendered';
  const object = applyEdits(manifest.object, edits);
  if (!object) return 'the manifest lacks the field that the edit changes';
  const { document, fileText, path } = place;
  if (latest?.document !== document) {
    const breakIn = (text: string): string | undefined => /\r\n|\r|\n/.exec(text)?.[0];
    latest = { document, text: new DocumentText(document.text, breakIn(document.text) ?? breakIn(fileText) ?? '\n') };
  }
  try {
    const splices = latest.text
      .splices(path, manifest.object, object)
      .map(({ start, end, text }) => ({ start: document.offset + start, end: document.offset + end, text }));
    return { manifest, place, edits, object, splices };
  } catch (error) {
    if (error instanceof Uneditable) return error.message;
    throw error;
  }
}

/** The sentence for edits that were not made, with the YAML to paste. `what` names the object. */
export function describeUnfixed(what: string, reason: string, edits: readonly Edit[]): string {
  return [`${what} was not fixed, because ${reason}`, ...edits.map(describeEdit)].join('. ');
}

function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** The new text of one file, read back. */
export class Draft {
  readonly splices: readonly Splice[];
  readonly text: string;
  /** The changes whose documents do not read back as intended. If another document is harmed, it is all of them. */
  readonly failed: readonly Change[];
  /** The new documents, by the offsets that they had before. */
  readonly #documents = new Map<number, Document | undefined>();
  #shifts: [number, number][] | undefined;

  constructor(
    readonly file: string,
    readonly before: string,
    readonly changes: readonly Change[],
  ) {
    this.splices = changes.flatMap(({ splices }) => splices).sort((a, b) => a.start - b.start);
    this.text = spliced(before, this.splices);
    const [oldParts, newParts] = [[...split(before)], [...split(this.text)]];
    const parsed = groupBy([...parseDocuments(this.text)], (each) => ('value' in each ? each.offset : undefined));
    const edited = groupBy(changes, ({ place }) => place.document.offset);
    let isHarmed = oldParts.length !== newParts.length;
    const failed = oldParts.flatMap(([oldText, , offset], index) => {
      const [newText, , newOffset = -1] = newParts[index] ?? [];
      const document = parsed.get(newOffset)?.[0];
      this.#documents.set(offset, document);
      const own = edited.get(offset) ?? [];
      if (!own[0]) {
        isHarmed ||= oldText !== newText;
        return [];
      }
      const edits = own.flatMap((change) => editsUnder(change.place.path, change.edits));
      const intended = applyEdits(own[0].place.document.value, edits);
      return document && 'value' in document && isDeepStrictEqual(document.value, intended) ? [] : own;
    });
    this.failed = isHarmed ? changes : failed;
  }

  /** The lines that the new text gives to the object at a place in the old one. */
  linesAt({ document, path }: Place): Manifest['lineOf'] | undefined {
    const moved = this.#documents.get(document.offset);
    return moved && 'value' in moved ? (field) => moved.lineOf([...path, ...field]) : undefined;
  }

  /** The number that a line of the old text has in the new one. */
  movedLine(line: number): number {
    this.#shifts ??= [...this.#lineShifts()];
    return line + (this.#shifts.findLast(([after]) => after < line)?.[1] ?? 0);
  }

  /** For each splice, the line on which it ends, and how far the lines below that one have moved. */
  *#lineShifts(): Generator<[number, number]> {
    let [line, position, shift] = [1, 0, 0];
    for (const { start, end, text } of this.splices) {
      line += countLines(this.before.slice(position, end));
      shift += countLines(text) - countLines(this.before.slice(start, end));
      position = end;
      yield [line, shift];
    }
  }
}

export interface Revision {
  /** The files that were written, or in a dry run would be, by name. */
  readonly drafts: Map<string, Draft>;
  /** The changes that were left out, each with a reason that follows "not fixed, because". */
  readonly refused: Map<Change, string>;
  /** The files that could not be written. Each is as it was. */
  readonly errors: Remark[];
  /** In a dry run, the unified diff of all the files. */
  diff: string;
}

/** Writes changes into their files, or with `isDryRun` only makes the diff. Give at most one change for each manifest. */
export async function revise(changes: readonly Change[], isDryRun: boolean): Promise<Revision> {
  const revision: Revision = { drafts: new Map(), refused: new Map(), errors: [], diff: '' };
  /** The new text of each file by its real path, since a link gives one file two names. */
  const written = new Map<string, string>();
  for (const [file, own] of groupBy(changes, ({ manifest }) => manifest.file)) {
    let draft = new Draft(file, own[0]?.place.fileText ?? '', own);
    while (draft.failed.length > 0) {
      for (const change of draft.failed) revision.refused.set(change, UNUSUAL);
      draft = new Draft(
        file,
        draft.before,
        draft.changes.filter((change) => !revision.refused.has(change)),
      );
    }
    if (draft.splices.length === 0) continue;
    try {
      const path = await realpath(file).catch(() => file);
      if (written.has(path)) {
        if (written.get(path) !== draft.text) throw new InputError('it was already edited under another name');
      } else if (isDryRun) revision.diff += await unifiedDiff(file, draft.before, draft.splices);
      else await replaceText(file, draft.before, draft.text);
      written.set(path, draft.text);
      revision.drafts.set(file, draft);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      revision.errors.push({ file, message: `it was not fixed: ${error.message}` });
    }
  }
  return revision;
}
