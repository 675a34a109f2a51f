import { chmodSync, lstatSync, readFileSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { readText } from '#dist/manifests/files.js';
import { replaceFile, replaceText } from '#dist/manifests/replace-file.js';
import { must, run, tempFile, tempFolder } from '../support/process.js';

const MODULE = new URL('../../dist/manifests/replace-file.js', import.meta.url).href;

await t.test('a write that is cut short leaves the old file, and nothing beside it', async (t) => {
  const file = tempFile('a.yaml', 'old');
  const script = `await (await import('${MODULE}')).replaceFile(process.argv[1], 'x'.repeat(100_000))`;
  const node = [process.execPath, '--input-type=module', '-e', script, file];
  t.match(await run('bash', ['-c', 'ulimit -f 4; "$@"', 'bash', ...node]), { code: 1, stderr: 'file too large' });
  t.equal(readFileSync(file, 'utf8'), 'old');
  t.strictSame(readdirSync(dirname(file)), ['a.yaml']);
});

await t.test('modes and symbolic links stay', async (t) => {
  const folder = tempFolder({ 'real/a': 'old' });
  const at = (name) => join(folder, name);
  chmodSync(at('real/a'), 0o766);
  for (const name of ['a', 'absent']) {
    symlinkSync(`real/${name}`, at(name));
    await replaceFile(at(name), 'new');
    t.ok(lstatSync(at(name)).isSymbolicLink());
    t.equal(readFileSync(at(`real/${name}`), 'utf8'), 'new');
  }
  t.equal(statSync(at('real/a')).mode & 0o777, 0o766);
  writeFileSync(at('plain'), '');
  t.equal(statSync(at('real/absent')).mode, statSync(at('plain')).mode, 'a new file has the usual mode');
});

await t.test('only a regular file is replaced', async (t) => {
  const folder = tempFolder();
  await must('mkfifo', [join(folder, 'pipe')]);
  await t.rejects(replaceFile(join(folder, 'pipe'), ''), /not a regular file/);
  await t.rejects(replaceFile(folder, ''), /not a regular file/);
  await t.rejects(replaceFile(join(folder, 'absent/a'), ''), { message: 'no such file or folder' });
  t.strictSame(readdirSync(folder), ['pipe']);
});

await t.test('a text keeps its encoding', async (t) => {
  for (const { name, encode } of [
    { name: 'UTF-8', encode: (text) => Buffer.from(text) },
    { name: 'UTF-8 with a mark', encode: (text) => Buffer.from(`\ufeff${text}`) },
    { name: 'UTF-16LE', encode: (text) => Buffer.from(`\ufeff${text}`, 'utf16le') },
    { name: 'UTF-16BE', encode: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16() },
  ]) {
    const file = tempFile('a', encode('café\r\n'));
    await replaceText(file, await readText(file), 'thé 🍵\r\n');
    t.strictSame(readFileSync(file), encode('thé 🍵\r\n'), name);
  }
  const latin = tempFile('a', Buffer.from('café', 'latin1'));
  await t.rejects(replaceText(latin, await readText(latin), ''), /Save it as UTF-8/);
  t.equal(readFileSync(latin, 'latin1'), 'café');
});

await t.test('a file that changed after it was read is left alone', async (t) => {
  const file = tempFile('a', 'theirs');
  await t.rejects(replaceText(file, 'old', 'ours'), /changed after it was read/);
  t.equal(readFileSync(file, 'utf8'), 'theirs');
});
