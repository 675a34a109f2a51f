// Reads the TOML files of container runtimes. Each error names the key, since a parsed value has no line.
import { TomlError, parse } from 'smol-toml';
import { asList, isObject, type JsonObject } from '../../kube/json.js';
import { InputError, causeOf } from '../../text/errors.js';
import { quote } from '../../text/quote.js';

/** Likely causes of a syntax error, by what its line holds. The line is not shown, since it may hold a password. */
const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^```/, 'Remove the ``` lines of the Markdown around it'],
  [/\u00a0/, 'Replace its no-break spaces with ordinary ones'],
  [/\r./, 'Save the file with LF or CRLF line endings'],
  [/=\s*[^\s"'[]|=\s*$/, 'Write text in straight double quotes, and true or false in lower case'],
];

export function parseToml(text: string): JsonObject {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = causeOf(error).replace(/^Invalid TOML document: /, '');
    const line = text.split('\n')[error.line - 1] ?? '';
    const hint = HINTS.find(([pattern]) => pattern.test(line))?.[1];
    throw new InputError([`line ${error.line} is not TOML: ${cause}`, hint].filter(Boolean).join('. '));
  }
}

export function flagAt(table: JsonObject, key: string, where: string): boolean {
  const value = table[key] ?? false;
  if (typeof value === 'boolean') return value;
  throw new InputError(`${where}: ${key} is ${quote(value)}. Write true or false, without quotes`);
}

/** The tables that `[[name]]` headers make. */
export function tablesAt(value: unknown, name: string): JsonObject[] {
  const tables = asList(value).filter(isObject);
  if (value === undefined || (Array.isArray(value) && tables.length === value.length)) return tables;
  throw new InputError(`${name} is not a list of tables. Write each header with two brackets, as [[${name}]]`);
}
