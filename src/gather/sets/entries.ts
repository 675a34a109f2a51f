// Finds a set's entries in the text of its file, since a YAML parser drops their comments.
import { asList, asName, asObject, asText } from '../../kube/json.js';
import type { Manifest } from '../../manifests/read.js';
import { IMAGES_PATH } from '../../policy/subjects/openshift.js';

/** A line that is longer than this before its comment holds more than one entry. */
const LONGEST_ENTRY = 1000;

/** A line of a file. Its three parts, joined, give the line back exactly. */
export interface Line {
  readonly code: string;
  /** From the space before "#". */
  readonly comment: string;
  readonly ending: string;
}

export interface Entry {
  /** An entry of the wrong shape is kept as text, so that it is reported and not dropped. */
  readonly name: string;
  /** The index of the line that holds the name. */
  readonly line: number;
  /** The text after "#". It is empty unless the entry has that line to itself. */
  readonly comment: string;
}

export function linesOf(text: string): Line[] {
  return [...text.matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g)].map(([, content = '', ending = '']) => {
    const hash = content.search(/(?<=^|[ \t])#/);
    const code = (hash < 0 ? content : content.slice(0, hash)).trimEnd();
    return { code, comment: content.slice(code.length), ending };
  });
}

export function entriesOf(set: Manifest, lines: readonly Line[]): Entry[] {
  const holds = (line: Line | undefined, name: string): boolean =>
    line !== undefined && line.code.length <= LONGEST_ENTRY && line.code.includes(name);
  const located = asList(asObject(set.object.spec).pinnedImages).map((entry, index) => {
    const name = asName(asObject(entry).name) ?? asText(entry);
    const key = set.lineOf([...IMAGES_PATH, index, 'name']) - 1;
    // An editor that wraps long lines puts the name below its key.
    return { name, line: !holds(lines[key], name) && holds(lines[key + 1], name) ? key + 1 : key };
  });
  return located.map(({ name, line }, index) => {
    const isAlone = holds(lines[line], name) && located[index - 1]?.line !== line && located[index + 1]?.line !== line;
    return { name, line, comment: isAlone ? (lines[line]?.comment.trim().slice(1).trim() ?? '') : '' };
  });
}

/** The entries of all the sets among these manifests. */
export function entriesIn(manifests: readonly Manifest[]): Entry[] {
  const linesBySource = new Map<string, Line[]>();
  return manifests.flatMap((manifest) => {
    if (manifest.kind !== 'PinnedImageSet') return [];
    const lines = linesBySource.get(manifest.source) ?? linesOf(manifest.source);
    linesBySource.set(manifest.source, lines);
    return entriesOf(manifest, lines);
  });
}
