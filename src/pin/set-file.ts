// The file that `pin --update` reads and replaces.
import { readFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { STANDARD_INPUT, readText } from '../manifests/files.js';
import { InputError, causeOf } from '../text/errors.js';
import { printable } from '../text/quote.js';

/** An encoding, and the byte order mark that starts the file. PowerShell's ">" writes the last of these. */
const FORMS = [
  ['utf8', ''],
  ['utf8', '\ufeff'],
  ['utf16le', '\ufeff'],
] as const;

function failure(file: string, error: unknown): InputError {
  return new InputError(printable(`${file}: ${causeOf(error)}`));
}

export async function readSetFile(file: string): Promise<string> {
  if (file === STANDARD_INPUT) throw new InputError('--update replaces a file, so it cannot read standard input');
  return readText(file).catch((error: unknown) => {
    throw failure(file, error);
  });
}

/** Replaces the file whole or not at all, in the encoding that it has, and only if it still holds `before`. */
export async function replaceSetFile(file: string, before: string, after: string): Promise<void> {
  try {
    const bytes = await readFile(file);
    const [encoding, mark] = FORMS.find((form) => bytes.equals(Buffer.from(form[1] + before, form[0]))) ?? [];
    if (!encoding) {
      throw new InputError(
        (await readText(file)) === before
          ? 'it is not UTF-8 text, so it cannot be written back unharmed. Save it as UTF-8'
          : 'it changed while its tags were being resolved, so it was left alone. Run the command again',
      );
    }
    await writeFileAtomic(file, Buffer.from(mark + after, encoding));
  } catch (error) {
    throw failure(file, error);
  }
}
