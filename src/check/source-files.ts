// Leads from a rendered object back to the file and line that its author edits.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { asText, at } from '../kube/json.js';
import type { Path } from '../kube/path.js';
import { readText } from '../manifests/files.js';
import { split } from '../manifests/split.js';
import { parseDocuments, type Document } from '../manifests/yaml.js';
import { fieldsOf } from './projects.js';
import { CHART_FILE } from './recognise.js';

type LineOf = (path: Path) => number;

export interface RenderedDocument {
  readonly document: Document;
  /** The file that it was made from, if the tool says. */
  readonly source: string | undefined;
}

export interface HelmSource {
  /** The chart's name, which its folder need not have. */
  readonly chart: string;
  /** The template's path within the chart. */
  readonly path: string;
}

/** Reads the `# Source:` comment with which Helm starts each document. */
export function helmSourceOf({ text }: Document): HelmSource | undefined {
  const [, chart, path] = /^# Source: ([^/\r\n]+)\/((?:templates|charts|crds)\/[^\r\n]+)/.exec(text) ?? [];
  return chart && path && !`${chart}/${path}`.split('/').includes('..') ? { chart, path } : undefined;
}

/**
 * A template cannot be parsed, so this follows the keys of a path down its text, each indented further than the last.
 * It stops at the last key that it finds, since a helper or a value may supply the rest.
 */
function lineInTemplate(lines: readonly string[], path: Path): number {
  let found = -1;
  let indent = -1;
  for (const step of path.filter((each) => typeof each === 'string')) {
    for (let index = found + 1; ; index++) {
      const line = lines[index];
      if (line === undefined) return found;
      const [, lead = '', key] = /^([ -]*)["']?([\w./-]+)["']?:/.exec(line) ?? [];
      if (key === undefined) continue;
      if (lead.length <= indent) return found;
      if (key !== step || (found < 0 && lead !== '')) continue;
      [found, indent] = [index, lead.length];
      break;
    }
  }
  return found;
}

/** An object as its source file has it. */
interface WrittenObject {
  readonly kind: string;
  /** It is empty in a template. */
  readonly name: string;
  readonly lineOf: LineOf;
}

function identityOf(value: unknown): { kind: string; name: string } {
  return { kind: asText(at(value, ['kind'])), name: asText(at(value, ['metadata', 'name'])) };
}

function objectsIn(text: string): WrittenObject[] {
  const documents = [...parseDocuments(text)];
  const parsed = documents.filter((document) => 'value' in document);
  if (parsed.length === documents.length) {
    return parsed.map((document) => ({ ...identityOf(document.value), lineOf: (path) => document.lineOf(path) }));
  }
  return [...split(text)].map(([part, firstLine]) => {
    const lines = part.split(/\r\n|\r|\n/);
    const start = Math.max(0, lineInTemplate(lines, ['apiVersion']));
    const [, kind = ''] = /^kind: *["']?(\w+)/m.exec(part) ?? [];
    return { kind, name: '', lineOf: (path) => firstLine + Math.max(start, lineInTemplate(lines, path)) };
  });
}

/** The source files of one run, each read once. */
export class SourceFiles {
  readonly #objects = new Map<string, WrittenObject[]>();
  readonly #chartFolders = new Map<string, string>();

  /** Piped output names only the chart, so its folder is looked for in the usual places. */
  async fileOf({ chart, path }: HelmSource): Promise<string> {
    let folder = this.#chartFolders.get(chart);
    for (const candidate of [chart, '.', join('charts', chart), 'chart', join('helm', chart)]) {
      if (folder === undefined && (await fieldsOf(join(candidate, CHART_FILE))).name === chart) folder = candidate;
    }
    this.#chartFolders.set(chart, (folder ??= chart));
    return join(folder, path);
  }

  /** The document with the lines of `file`. Where that file is not at hand, every line is 1. */
  async traced(document: Document, file: string): Promise<Document> {
    if ('error' in document) return { ...document, error: `after rendering, ${document.error}`, line: 1 };
    const { kind, name } = identityOf(document.value);
    const written = await this.#objectsOf(file);
    const ofKind = written.filter((each) => each.kind === kind);
    // Kustomize may have put a prefix or a suffix on the name.
    const named = ofKind.filter((each) => name.includes(each.name)).sort((a, b) => b.name.length - a.name.length);
    return { ...document, lineOf: (named[0] ?? ofKind[0] ?? written[0])?.lineOf ?? (() => 1) };
  }

  async #objectsOf(file: string): Promise<WrittenObject[]> {
    let objects = this.#objects.get(file);
    if (!objects) {
      const isFile = (await stat(file).catch(() => undefined))?.isFile();
      objects = objectsIn(isFile ? await readText(file).catch(() => '') : '');
      this.#objects.set(file, objects);
    }
    return objects;
  }
}
