import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, causeOf, codeOf } from '../text/errors.js';

export const LARGEST_FILE = 64 * 2 ** 20;
export const STANDARD_INPUT = '-';

const TOO_LARGE = 'it is over 64 MiB, which is the limit. Split it into several files';
const NOT_UTF8 = 'it is not UTF-8 text; PowerShell writes UTF-16 unless told otherwise. Save it as UTF-8';

/** The error's message is the cause alone, without the file's name. */
export async function readText(file: string): Promise<string> {
  try {
    if (file !== STANDARD_INPUT && (await stat(file)).size > LARGEST_FILE) throw new InputError(TOO_LARGE);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of (file === STANDARD_INPUT
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_FILE) throw new InputError(TOO_LARGE);
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw new InputError(codeOf(error) === 'ERR_ENCODING_INVALID_ENCODED_DATA' ? NOT_UTF8 : causeOf(error));
  }
}

/** A file stands for itself. A folder gives its YAML and JSON files at any depth, less hidden ones and node_modules. */
export async function filesUnder(path: string): Promise<string[]> {
  if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return [path];
  const entries = await readdir(path, { withFileTypes: true });
  const files: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    if (entry.isDirectory()) files.push(await filesUnder(join(path, entry.name)));
    else if (/\.(?:ya?ml|json)$/i.test(entry.name)) files.push([join(path, entry.name)]);
  }
  return files.flat();
}
