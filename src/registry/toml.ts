// Reads the TOML files of container runtimes. Each error names the key, since a parsed value has no line.
import { TomlError, parse } from 'smol-toml';
import { asList, isObject, type JsonObject } from '../kube/json.js';
import { InputError, causeOf } from '../text/errors.js';
import { quote } from '../text/quote.js';

export function parseToml(text: string): JsonObject {
  try {
    return parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new InputError(`line ${error.line} is not TOML: ${causeOf(error).replace(/^Invalid TOML document: /, '')}`);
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
