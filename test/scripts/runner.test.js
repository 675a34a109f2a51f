// The test runner itself, since a runner that misses a failure would hide every other fault.
import { join } from 'node:path';
import t from 'tap';
import { Parser } from 'tap-parser';
import { run, tempFolder } from '../support/process.js';

const withTap = (code) => `import t from '${import.meta.resolve('tap')}';\n${code}`;
const folder = tempFolder({
  'package.json': { type: 'module' },
  'good/passes.test.js': withTap(`t.ok(1, 'a detail'); t.test('later', { skip: 'needs a moon' }, async () => {});`),
  'bad/fails.test.js': withTap(`t.test('sums', async (t) => t.equal(1 + 1, 3, 'one and one', { seen: new Map() }));`),
  'bad/crashes.test.js': `throw new Error('no such export');`,
  'bad/exits.test.js': withTap(`t.pass(); process.kill(process.pid, 'SIGKILL');`),
  'bad/empty.test.js': '',
});
const runTests = (...args) => run(process.execPath, ['scripts/test.js', ...args]);

await t.test('a run that passes prints a line for each file, and what it skipped', async (t) => {
  t.match(await runTests(join(folder, 'good')), {
    code: 0,
    stdout: /^ok +\d+ s {2}\S+passes.test.js\nSkipped in \S+: later: needs a moon\n\n1 passed, 0 failed, 1 skipped\n$/,
  });
});

await t.test('a run that fails ends with the files that failed', async (t) => {
  const { code, stdout } = await runTests(folder);
  t.equal(code, 1);
  t.match(stdout, /sums > one and one\n[^]*-3\n +\+2/);
  t.match(stdout, 'no such export');
  const last = stdout.trimEnd().split('\n').slice(-5);
  t.match(last.pop(), / passed, 4 failed, 1 skipped$/);
  t.strictSame(last.map((line) => /^Failed in \S+\/(\w+)\.test\.js: /.exec(line)?.[1]).sort(), [
    'crashes',
    'empty',
    'exits',
    'fails',
  ]);
});

await t.test('--tap gives one stream that a parser reads', async (t) => {
  const { code, stdout } = await runTests('--tap', join(folder, 'good'), join(folder, 'bad/fails.test.js'));
  t.equal(code, 1);
  t.match(stdout, 'ok 1 - a detail');
  t.has(new Map(Parser.parse(stdout)).get('complete'), { ok: false, count: 2, pass: 1, fail: 1 });
});

await t.test('a path that has no tests is an error', async (t) => {
  t.match(await runTests('test/absent'), { code: 1, stderr: 'test/absent: no such file' });
  t.match(await runTests('--cluster', folder), { code: 1, stderr: 'no test file' });
});
