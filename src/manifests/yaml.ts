// js-yaml 4 is the parser because, like kubectl, it accepts a bracket or a quoted string continued at any indent.
import { YAMLException, load, type LoadOptions } from 'js-yaml';
import { isObject } from '../kube/json.js';
import type { Path } from '../kube/path.js';
import { countLines, split } from './split.js';
import { KUBECTL_SCHEMA, MERGE_KEY } from './yaml-scalars.js';

/** How many values aliases may add to one file. */
const MOST_ALIASED_VALUES = 1_000_000;
const DEEPEST = 200;

/** `json` lets a repeated key replace the earlier one, as kubectl does. */
const OPTIONS: LoadOptions & { maxDepth: number } = { schema: KUBECTL_SCHEMA, json: true, maxDepth: DEEPEST };
/**
 * What a template engine would replace: `{{` or `{%` outside a quoted string, or a shell variable in place of a whole
 * line. A placeholder in a quoted string is valid YAML, so it does not explain a syntax error near it.
 */
const PLACEHOLDER = /^[^"'#\r\n]*(?<!\$)\{[{%]|^[ \t]*\$\{?\w+\}?[ \t]*$/m;
const TEMPLATE =
  'this is an unrendered template. Render it first; for a Helm chart, run `runtimefit check --render` on its folder';

/** Likely causes of a syntax error, which the parser reports only by their effect. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/\0/, 'It may be UTF-16 without a byte order mark. Save it as UTF-8'],
  [/^```/m, 'Remove the ``` lines of the Markdown around it'],
  [/\u00a0/, 'It has no-break spaces, as text copied from a web page may. Replace them with spaces'],
  [/(?<!\$)\{\{/, 'If this is a template, render it first'],
];

export type Document = { readonly text: string } & (
  | { readonly value: unknown; readonly offset?: number; lineOf(path: Path): number }
  | { readonly error: string; readonly line: number; readonly isTemplate?: true }
);

class Refusal extends Error {}

/** Applies merge keys and copies aliased values, within a budget. */
class Expander {
  #seen = new Set<object>();
  #budget = MOST_ALIASED_VALUES;

  get isSpent(): boolean {
    return this.#budget < 0;
  }

  document(value: unknown): unknown {
    this.#seen = new Set();
    return this.#expand(value, false, 0);
  }

  #expand(value: unknown, withinAlias: boolean, depth: number): unknown {
    if (withinAlias && --this.#budget < 0) {
      throw new Refusal(`aliases expand to over ${MOST_ALIASED_VALUES} values, which is the limit. Use fewer`);
    }
    if (typeof value !== 'object' || value === null) {
      return typeof value === 'string' && value.startsWith(MERGE_KEY) ? '<<' : value;
    }
    if (depth > DEEPEST) throw new Refusal(`values nest over ${DEEPEST} deep, or an anchor contains itself`);
    const aliased = withinAlias || this.#seen.has(value);
    this.#seen.add(value);
    if (Array.isArray(value)) return value.map((item) => this.#expand(item, aliased, depth + 1));

    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      // `{{ .Values.x }}` is YAML for a mapping whose key is a mapping.
      if (key === '[object Object]') throw new Refusal(TEMPLATE);
      const expanded = this.#expand(item, aliased, depth + 1);
      if (!key.startsWith(MERGE_KEY)) entries.push([key, expanded]);
      // In kubectl a merge also replaces the keys above it, and the first of several sources wins.
      else
        for (const source of [expanded].flat().reverse()) {
          if (!isObject(source)) throw new Refusal('"<<" can merge only mappings');
          for (const entry of Object.entries(source)) entries.push(entry);
        }
    }
    return Object.fromEntries(entries);
  }
}

/** Finds the line of a field, counted from 0. It parses the text a second time, since few documents need their lines. */
function locator(text: string): (path: Path) => number {
  interface Parsed {
    line: number;
    value?: unknown;
    children: Parsed[];
  }
  const lines = new WeakMap<object, Map<string, number>>();
  const open: Parsed[] = [{ line: 0, children: [] }];
  const listener: LoadOptions['listener'] = (event, state) => {
    if (event === 'open') return void open.push({ line: state.line, children: [] });
    const { line, children } = open.pop() ?? { line: 0, children: [] };
    const value: unknown = state.result;
    open.at(-1)?.children.push({ line, value, children: [] });
    if (typeof value !== 'object' || value === null || lines.has(value)) return;
    const keys = Array.isArray(value) ? children : children.filter((_, index) => index % 2 === 0);
    lines.set(
      value,
      new Map(keys.map((child, index) => [String(Array.isArray(value) ? index : child.value), child.line])),
    );
  };
  const root = load(text, { ...OPTIONS, listener });
  return (path) => {
    let value = root;
    let line =
      lines
        .get(Object(root) as object)
        ?.values()
        .next().value ?? 0;
    for (const step of path) {
      const found = lines.get(Object(value) as object)?.get(String(step));
      if (found === undefined) break;
      [line, value] = [found, (value as Record<string, unknown>)[step]];
    }
    return line;
  };
}

/** The line, from 0, of a template's placeholder within two lines of a syntax error. */
function placeholderNear(text: string, line: number): number | undefined {
  const lines = text.split(/\r\n|\r|\n/, line + 3);
  const found = lines.findIndex((each, index) => index >= line - 2 && PLACEHOLDER.test(each));
  // Quotes inside a quoted placeholder break the line that it is on.
  return found >= 0 ? found : /(?<!\$)\{\{.*["'].*\}\}/.test(lines[line]?.slice(0, 1000) ?? '') ? line : undefined;
}

function failure(error: unknown, text: string, firstLine: number): Document {
  const template = (line: number): Document => ({ text, error: TEMPLATE, line: firstLine + line, isTemplate: true });
  if (error instanceof Refusal) {
    if (error.message !== TEMPLATE) return { text, error: error.message, line: firstLine };
    return template(countLines(text.slice(0, Math.max(0, text.search(PLACEHOLDER)))));
  }
  if (!(error instanceof YAMLException)) throw error;
  const line = (error as { mark?: { line: number } }).mark?.line ?? 0;
  const placeholder = placeholderNear(text, line);
  if (placeholder !== undefined) return template(placeholder);
  const hint = HINTS.find(([pattern]) => pattern.test(text))?.[1];
  return { text, error: `not valid YAML: ${error.reason}${hint ? `. ${hint}` : ''}`, line: firstLine + line };
}

/** Parses each document of a file by itself, and leaves out the empty ones. */
export function* parseDocuments(text: string): Generator<Document> {
  const expander = new Expander();
  for (const [part, firstLine, offset] of split(text)) {
    try {
      const value = expander.document(load(part, OPTIONS));
      let locate: ((path: Path) => number) | undefined;
      if (value !== undefined && value !== null)
        yield { text: part, value, offset, lineOf: (path) => firstLine + (locate ??= locator(part))(path) };
    } catch (error) {
      yield failure(error, part, firstLine);
      if (expander.isSpent) return;
    }
  }
}
