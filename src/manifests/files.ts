import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, causeOf } from '../text/errors.js';

export const LARGEST_FILE = 64 * 2 ** 20;
export const STANDARD_INPUT = '-';

const TOO_LARGE = 'it is over 64 MiB, which is the limit. Split it into several files';

/**
 * Reads a file or standard input, and decodes it as kubectl does: as UTF-8, unless a byte order mark says UTF-16.
 * An error's message is the cause alone, without the file's name.
 */
export async function readText(file: string): Promise<string> {
  try {
    if (file !== STANDARD_INPUT && (await stat(file)).size > LARGEST_FILE) throw new InputError(TOO_LARGE);
    const stream = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > LARGEST_FILE) throw new InputError(TOO_LARGE);
      chunks.push(chunk);
    }
    return legacyHookDecode(Buffer.concat(chunks));
  } catch (error) {
    throw new InputError(causeOf(error));
  }
}
