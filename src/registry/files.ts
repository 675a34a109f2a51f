// What the readers of registry settings share.
import type { JsonObject } from '../kube/json.js';
import { readText } from '../manifests/files.js';
import { displayName } from '../manifests/read.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';

/** Puts the file's name before any InputError that `read` throws. */
export async function inFile<T>(file: string, read: () => T | Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw error instanceof InputError ? new InputError(`${displayName(file)}: ${error.message}`) : error;
  }
}

export function readAs<T>(file: string, parse: (text: string) => T | Promise<T>): Promise<T> {
  return inFile(file, async () => parse(await readText(file)));
}

/** A misspelt key would otherwise lose a mirror, or a block, without a word. */
export function refuseUnknownKeys(table: JsonObject, known: readonly string[], where: string): void {
  const unknown = Object.keys(table).find((key) => !known.includes(key));
  if (unknown !== undefined) throw new InputError(`${where} has no key ${quote(unknown)}. Use ${known.join(', ')}`);
}
