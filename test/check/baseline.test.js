import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { needs } from '../support/needs.js';
import { list, runtimeClass, workload } from '../support/objects.js';
import { COMMAND, ROOT, must, run, runtimefit, tempFolder } from '../support/process.js';
import { standIn } from '../support/registry.js';
import { releasedAt } from '../support/release.js';
import { checkIn, yaml } from '../support/repository.js';
import { RULE_EXAMPLES } from '../support/rule-examples.js';

const BAD = yaml(runtimeClass('bad', 'Bad'));
const filesOf = (findings) => findings.map(({ file }) => file);

await t.test('a baseline hides the findings that it lists, and no others', async (t) => {
  const folder = tempFolder({ 'app/a.yaml': BAD, 'app/b.yaml': yaml(runtimeClass('b', 'B')) });
  const write = (file, text) => writeFileSync(join(folder, file), text);
  const read = (file) => readFileSync(join(folder, file), 'utf8');
  t.equal((await checkIn(folder, ['app'], { writeBaseline: 'known.json' })).exitCode(true), 0);

  write('app/a.yaml', `# The lines move.\n${BAD}`);
  const moved = await checkIn(join(folder, 'app'), ['.'], { baseline: '../known.json' });
  t.strictSame([moved.findings, moved.baselined, moved.notes], [[], 2, []]);

  write('app/b.yaml', yaml(runtimeClass('b', 'Other')));
  write('app/c.yaml', BAD);
  const changed = await checkIn(folder, ['app'], { baseline: 'known.json' });
  t.strictSame(filesOf(changed.findings), ['app/b.yaml', 'app/c.yaml']);
  t.match(changed.notes, [{ message: 'did not find 1 finding' }]);

  write('known.json', read('known.json').replaceAll('"deny"', '"warn"'));
  t.equal((await checkIn(folder, ['app'], { baseline: 'known.json' })).baselined, 0, 'a warning covers no denial');

  const before = read('known.json');
  t.equal((await checkIn(folder, ['app', 'absent'], { writeBaseline: 'known.json' })).exitCode(false), 2);
  await t.rejects(checkIn(folder, ['app'], { writeBaseline: 'app/c.yaml' }), /is not a baseline, so it was left/);
  t.strictSame([read('known.json'), read('app/c.yaml')], [before, BAD]);
  await t.rejects(checkIn(folder, ['app'], { baseline: 'app/c.yaml' }), /not JSON/);
  await t.rejects(checkIn(folder, ['app'], { baseline: 'absent' }), /no such file/);
});

await t.test('a short write keeps the old baseline', needs('bash'), async (t) => {
  const cwd = tempFolder({
    'a.yaml': yaml(...Array.from({ length: 100 }, (_, index) => runtimeClass(`c${index}`, 'B'))),
  });
  await checkIn(cwd, ['.'], { writeBaseline: 'known.json' });
  const before = readFileSync(join(cwd, 'known.json'), 'utf8');
  const command = [process.execPath, COMMAND, 'check', 'a.yaml', '--write-baseline', 'known.json'];
  // Coverage data would not fit under the limit either.
  const env = { NODE_V8_COVERAGE: '' };
  const result = await run('bash', ['-c', 'ulimit -f 4 && exec "$@"', 'bash', ...command], { cwd, env });
  t.match(result, { code: 2, stderr: 'cannot write the baseline known.json' });
  t.equal(readFileSync(join(cwd, 'known.json'), 'utf8'), before);
  t.strictSame(readdirSync(cwd).sort(), ['a.yaml', 'known.json']);
});

await t.test(
  'a registry that cannot answer keeps the old baseline, and one that lacks the image does not',
  async (t) => {
    let status;
    const image = `${await standIn(t, (_, response) => response.writeHead(status).end())}/app:1`;
    const old = '{"runtimefitBaseline": 1, "findings": [{"name": "kept"}]}';
    for (const { answer, className, code } of [
      { answer: 503, className: 'plain', code: 2 },
      { answer: 503, code: 2 },
      { answer: 403, code: 2 },
      { answer: 404, code: 0 },
    ]) {
      status = answer;
      const objects = yaml(runtimeClass('plain', 'runc'), workload('Job', 'a', className, { image }));
      const cwd = tempFolder({ 'a.yaml': objects, 'known.json': old });
      const args = ['check', 'a.yaml', '--registry', '--plain-http', '--write-baseline', 'known.json'];
      const result = await runtimefit(args, { cwd });
      const isKept = readFileSync(join(cwd, 'known.json'), 'utf8') === old;
      t.strictSame([result.code, isKept], [code, code === 2], `${answer}, ${className ?? 'no'} class`);
    }
  },
);

await t.test('a baseline that the last release wrote still hides its findings', needs('git'), async (t) => {
  const earlier = await releasedAt('ab60cb7');
  if (!earlier) return t.pass('the last release', { skip: "needs the project's history" });
  const cwd = tempFolder(
    Object.fromEntries(RULE_EXAMPLES.map(({ rule, failing }) => [`apps/${rule}.json`, list(failing.objects)])),
  );
  const state = join(ROOT, 'examples/cluster');
  await must(process.execPath, [earlier.main, 'check', 'apps', '--state', state, '--write-baseline=known.json'], {
    cwd,
  });
  const listed = JSON.parse(readFileSync(join(cwd, 'known.json'), 'utf8')).findings;
  t.ok(new Set(listed.map(({ rule }) => rule)).size >= 15, 'it covers many rules');
  const { baselined, notes } = await checkIn(cwd, ['apps'], { state: [state], baseline: 'known.json' });
  t.equal(baselined, listed.length);
  t.notMatch(JSON.stringify(notes), 'did not find');
});
