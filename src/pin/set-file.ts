// The file that `pin --update` reads and replaces.
import { STANDARD_INPUT, readText } from '../manifests/files.js';
import { replaceText } from '../manifests/replace-file.js';
import { InputError, causeOf } from '../text/errors.js';
import { printable } from '../text/quote.js';

function failIn(file: string): (error: unknown) => never {
  return (error) => {
    throw new InputError(printable(`${file}: ${causeOf(error)}`));
  };
}

export async function readSetFile(file: string): Promise<string> {
  if (file === STANDARD_INPUT) throw new InputError('--update replaces a file, so it cannot read standard input');
  return readText(file).catch(failIn(file));
}

export async function replaceSetFile(file: string, before: string, after: string): Promise<void> {
  await replaceText(file, before, after).catch(failIn(file));
}
