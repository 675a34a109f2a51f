// The GitHub workflows: checked by actionlint, and with those steps run that need no container engine or network.
import { cpSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { needs } from './support/needs.js';
import { ROOT, must, run, tempFolder } from './support/process.js';

const WORKFLOWS = readdirSync(join(ROOT, '.github/workflows')).map((name) => join('.github/workflows', name));
const read = (file) => readFileSync(join(ROOT, file), 'utf8');

await t.test('actionlint accepts the workflows', needs('actionlint'), async (t) => {
  t.match(await run('actionlint', WORKFLOWS), { code: 0, stdout: /^$/ });
  const broken = read('.github/workflows/ci.yaml').replace('runs-on', 'run-on');
  t.match(await run('actionlint', ['-'], { input: broken }), { code: 1, stdout: 'run-on' }, 'and it can fail');
});

await t.test('no workflow may write to the repository or has a secret', async (t) => {
  for (const file of WORKFLOWS) {
    const { permissions, jobs } = load(read(file));
    t.strictSame([permissions, ...Object.values(jobs).flatMap((job) => job.permissions ?? [])], [{ contents: 'read' }]);
    t.notMatch(read(file), /\bsecrets\b/);
  }
});

await t.test('the chart has the version of package.json', async (t) => {
  const { version } = JSON.parse(read('package.json'));
  t.equal(await must(process.execPath, ['scripts/version.js', '--check', `v${version}`]), `${version}\n`);
});

await t.test('a release takes its version from package.json', needs('helm'), async (t) => {
  const cwd = tempFolder({ 'package.json': { type: 'module', version: '3.4.5-rc.1' } });
  for (const path of ['charts', 'scripts/version.js']) cpSync(join(ROOT, path), join(cwd, path), { recursive: true });
  const { steps } = load(read('.github/workflows/release.yaml')).jobs.build;
  const GITHUB_ENV = join(cwd, 'env');
  writeFileSync(GITHUB_ENV, '');
  const step = (name, tag) => {
    const script = steps.find((each) => each.name === name).run;
    return run('bash', ['-e', '-c', script], { cwd, env: { GITHUB_ENV, GITHUB_REF_NAME: tag } });
  };
  t.match(await step('Read the version', 'v3.4.5-rc.1'), { code: 1, stderr: 'Chart.yaml does not have the version' });
  await must(process.execPath, ['scripts/version.js'], { cwd });
  t.match(await step('Read the version', 'v3.4.6'), { code: 1, stderr: 'The tag is v3.4.6' });
  t.match(await step('Read the version', 'v3.4.5-rc.1'), { code: 0 });
  t.equal(readFileSync(GITHUB_ENV, 'utf8'), 'VERSION=3.4.5-rc.1\n');
  t.match(await step('Build the chart'), { code: 0 });
  const rendered = await must('helm', ['template', 'runtimefit', 'release/runtimefit-3.4.5-rc.1.tgz'], { cwd });
  t.match(rendered, /image: "?runtimefit:3\.4\.5-rc\.1/);
});
