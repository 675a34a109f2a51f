// Replaces a user's file whole or not at all. As with `readText`, an error's message is the cause alone.
import { randomUUID } from 'node:crypto';
import type { Stats } from 'node:fs';
import { open, readFile, readlink, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { InputError, causeOf, codeOf } from '../text/errors.js';

const CHANGED = 'it changed after it was read, so it was left alone. Run the command again';
const BYTE_ORDER_MARK = '\ufeff';

/** The ways to save a text that `readText` can read. PowerShell's ">" writes the third. */
const ENCODERS: readonly ((text: string) => Buffer)[] = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(BYTE_ORDER_MARK + text),
  (text) => Buffer.from(BYTE_ORDER_MARK + text, 'utf16le'),
  (text) => Buffer.from(BYTE_ORDER_MARK + text, 'utf16le').swap16(),
];

function ignoring(code: string): (error: unknown) => undefined {
  return (error) => {
    if (codeOf(error) !== code) throw error;
  };
}

function failWithCause(error: unknown): never {
  throw new InputError(causeOf(error));
}

/** The path behind any symbolic links, also if nothing exists there yet. */
async function followLinks(file: string): Promise<string> {
  const real = await realpath(file).catch(ignoring('ENOENT'));
  if (real !== undefined) return real;
  const link = await readlink(file).catch(ignoring('ENOENT'));
  return link === undefined ? file : followLinks(resolve(await realpath(dirname(file)), link));
}

/** Creates a file with the mode and the owner of `old`, and waits until the disk holds all of it. */
async function writeLike(old: Stats | undefined, file: string, content: string | Buffer): Promise<void> {
  const handle = await open(file, 'wx', old ? 0o600 : 0o666);
  try {
    // One `write` may take only a part and report no error, as on a full disk. `writeFile` goes on until it gets one.
    await handle.writeFile(content);
    if (old) {
      // Only root may give a file away, and some file systems have neither owners nor modes.
      await handle.chown(old.uid, old.gid).catch(() => undefined);
      await handle.chmod(old.mode).catch(ignoring('EPERM'));
    }
    await handle.sync();
  } finally {
    await handle.close();
  }
}

async function replace(file: string, content: string | Buffer, expected?: Buffer): Promise<void> {
  const old = await stat(file).catch(ignoring('ENOENT'));
  if (old && !old.isFile()) throw new InputError('it is not a regular file, so it cannot be replaced');
  const path = await followLinks(file);
  const draft = join(dirname(path), `.runtimefit-${randomUUID()}`);
  try {
    await writeLike(old, draft, content);
    if (expected && !expected.equals(await readFile(path))) throw new InputError(CHANGED);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** Creates or replaces a file. It keeps its mode and its owner, and a symbolic link to it stays a link. */
export async function replaceFile(file: string, content: string): Promise<void> {
  await replace(file, content).catch(failWithCause);
}

/** The same, in the encoding that the file has, and only if it still holds the text `before` that `readText` gave. */
export async function replaceText(file: string, before: string, after: string): Promise<void> {
  const bytes = await readFile(file).catch(failWithCause);
  const encode = ENCODERS.find((encoder) => bytes.equals(encoder(before)));
  if (!encode) {
    const isSame = legacyHookDecode(bytes) === before;
    throw new InputError(
      isSame ? 'it is not UTF-8 text, so it cannot be written back unharmed. Save it as UTF-8' : CHANGED,
    );
  }
  await replace(file, encode(after), bytes).catch(failWithCause);
}
