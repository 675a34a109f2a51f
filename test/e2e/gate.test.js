// The guide to a pull-request gate, with a real API server, the Action's own script and the real pre-commit.
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import { OS, node, runtimeClass, workload } from '../support/objects.js';
import { COMMAND, ROOT, must, run, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { chartAt, helmRelease } from '../support/releases.js';
import { chartFile, yaml } from '../support/repository.js';

const GUIDE = readFileSync(join(ROOT, 'docs/guides/pull-request-gate.md'), 'utf8');
const blocks = (language) =>
  [...GUIDE.matchAll(new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``, 'g'))].map(([, text]) => text);
const [WORKFLOW, HOOK_CONFIG] = blocks('yaml');
const ACTION = load(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

const bin = tempFolder();
symlinkSync(COMMAND, join(bin, 'runtimefit'));
const PATH = bin + delimiter + process.env.PATH;

/** Runs the Action's steps as a runner does: inputs are put only where an expression names them. */
async function runAction(inputs, cwd) {
  const summaryFile = tempFile('summary', '');
  const expand = (text) =>
    text.replace(/\$\{\{ inputs\.([\w-]+) \}\}/g, (_, name) =>
      String(inputs[name] ?? ACTION.inputs[name].default ?? ''),
    );
  let result;
  for (const step of ACTION.runs.steps) {
    const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, expand(value)]);
    const env = { ...Object.fromEntries(own), GITHUB_ACTION_PATH: ROOT, GITHUB_STEP_SUMMARY: summaryFile };
    result = await run('bash', ['--noprofile', '--norc', '-eo', 'pipefail', '-c', expand(step.run)], { cwd, env });
    if (result.code !== 0) break;
  }
  return { ...result, summary: readFileSync(summaryFile, 'utf8') };
}

async function commitAll(cwd) {
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'test']]) await must('git', args, { cwd });
  return (await must('git', ['rev-parse', 'HEAD'], { cwd })).trim();
}

await t.test('the guide', needs('control plane', 'helm', 'bash'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  await plane.create(node('linux'), node('windows', 2022), runtimeClass('windows-2022'));
  const cwd = tempFolder({
    'shop/Chart.yaml': chartFile('shop'),
    'shop/values.yaml': 'tag: ltsc2019',
    'shop/templates/web.yaml': yaml(workload('Deployment', 'web', 'windows-2022', { image: 'web:TAG' })).replace(
      'TAG',
      '{{ .Values.tag }}',
    ),
  });
  const shell = (script) => run('bash', ['-ec', script], { cwd, env: { ...plane.env, PATH } });
  const [save, look, accept, gate, ...rest] = blocks('sh');
  t.strictSame(rest, []);
  t.match(await shell(save), { code: 0 });
  t.match(await shell(look), { code: 0, stdout: /^shop\/templates\/web.yaml:\d+: warn Deployment web/ });
  t.match(await shell(accept), { code: 0, stderr: 'wrote a baseline of 1 finding' });
  t.match(await shell(gate), { code: 0, stdout: '1 finding in the baseline' });

  const slip = yaml(workload('Job', 'report', 'windows-2023'));
  writeFileSync(join(cwd, 'job.yaml'), slip);
  t.match(await shell(gate), { code: 1, stdout: /^job.yaml:\d+: warn Job report\n.*class-missing/ });

  await t.test('its workflow', async (t) => {
    const { code, stdout, summary } = await runAction(load(WORKFLOW).jobs.runtimefit.steps[1].with, cwd);
    t.equal(code, 1);
    t.match(stdout, /^::warning file=job.yaml,line=\d+,title=runtimefit\/class-missing::/m);
    t.match(summary, /1 finding in the baseline[^]*`class-missing`/);
  });

  await t.test('its hook', needs('pre-commit', 'git'), async (t) => {
    const hooks = tempFolder();
    cpSync(join(ROOT, '.pre-commit-hooks.yaml'), join(hooks, '.pre-commit-hooks.yaml'));
    // With `language: system`, pre-commit runs this build and does not install another.
    const config = HOOK_CONFIG.replace('URL', hooks).replace('COMMIT', await commitAll(hooks));
    writeFileSync(join(cwd, '.pre-commit-config.yaml'), `${config}        language: system\n`);
    await commitAll(cwd);
    const hook = async (file, text) => {
      writeFileSync(join(cwd, file), text);
      await must('git', ['add', file], { cwd });
      return run('pre-commit', ['run'], { cwd, env: { PATH, PRE_COMMIT_HOME: join(hooks, '.cache') } });
    };
    t.match(await hook('README.md', 'a'), { code: 0, stdout: 'Skipped' });
    t.match(await hook('shop/values.yaml', '# a\ntag: ltsc2019'), { code: 1, stdout: 'class-missing' });
    t.match(await hook('job.yaml', slip.replace('2023', '2022')), { code: 0, stdout: 'Passed' });
    t.match(await hook('job.yaml', slip.replace('ws-2023', 'sw-2022')), { code: 1, stdout: 'files were modified' });
    t.equal(readFileSync(join(cwd, 'job.yaml'), 'utf8'), slip.replace('2023', '2022'), '--fix corrects the name');
  });

  await t.test('with --cluster a missing class is a denial in custom workloads and releases too', async (t) => {
    const { template } = workload('Deployment', 'a', 'typo').spec;
    const custom = (apiVersion, kind, spec) => ({ apiVersion, kind, metadata: { name: kind }, spec });
    const input = yaml(
      custom('argoproj.io/v1alpha1', 'Rollout', { template }),
      custom('keda.sh/v1alpha1', 'ScaledJob', { jobTargetRef: { template } }),
      custom('tekton.dev/v1', 'TaskRun', { podTemplate: { runtimeClassName: 'typo' } }),
      helmRelease('web'),
    );
    const args = ['check', '-', '--render', '--cluster', '-o', 'json'];
    const { stdout } = await runtimefit(args, { input, cwd: tempFolder(chartAt('charts/web')), env: plane.env });
    const missing = JSON.parse(stdout).findings.filter(({ rule }) => rule === 'class-missing');
    t.strictSame(
      missing.map(({ action, name }) => `${action} ${name}`),
      ['deny Rollout', 'deny ScaledJob', 'deny web.apps', 'warn TaskRun'],
    );
  });

  await t.test('with --cluster a missing class is a denial, unless RBAC hides the classes', async (t) => {
    const old = {
      ...runtimeClass('old', 'runc', { nodeSelector: { [OS]: 'linux' } }),
      apiVersion: 'node.k8s.io/v1beta1',
    };
    const check = async (kubeconfig) => {
      const args = ['check', '-', '--cluster', '--kubeconfig', kubeconfig, '-o', 'json'];
      const { findings, notJudged } = JSON.parse(
        (await runtimefit(args, { input: `${slip}---\n${yaml(old)}` })).stdout,
      );
      t.match(notJudged, [{ name: 'report', reason: 'class' }]);
      return findings.map(({ action, rule }) => `${action} ${rule}`);
    };
    t.strictSame(await check(plane.kubeconfig), ['deny class-missing', 'warn api-removed']);
    await plane.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'ci', namespace: 'default' } });
    t.strictSame(await check(plane.writeKubeconfig(await plane.tokenOf('ci', 'default'))), ['warn api-removed']);
  });
});

await t.test("the Action's inputs stay text", needs('bash'), async (t) => {
  const names = ['$(echo a) `echo b` "c"; *.yaml', '--strict'];
  const manifest = yaml(runtimeClass('a', 'B'));
  const cwd = tempFolder({ [names[0]]: manifest, [names[1]]: manifest, 'other.yaml': manifest, "it's.yaml": manifest });
  const inputs = { paths: `${names.join('\r\n')}\n\nit's.yaml\n`, exclude: "it's*", 'sarif-file': '$HOME a.sarif' };
  t.equal((await runAction(inputs, cwd)).code, 1);
  const [{ results }] = JSON.parse(readFileSync(join(cwd, '$HOME a.sarif'), 'utf8')).runs;
  t.strictSame(
    results.map(({ locations }) => decodeURIComponent(locations[0].physicalLocation.artifactLocation.uri)),
    names,
  );
  t.match(await runAction({ strict: 'yes' }, cwd), { code: 2, stdout: 'The input strict must be true or false' });
  t.notMatch(ACTION.runs.steps.map((step) => step.run).join(), '${{', 'no script holds an expression');
});

await t.test("actionlint accepts the guide's workflow with the Action", needs('actionlint', 'git'), async (t) => {
  const cwd = tempFolder({ '.github/workflows/a.yaml': WORKFLOW.replace('OWNER/runtimefit@COMMIT', './action') });
  mkdirSync(join(cwd, 'action'));
  cpSync(join(ROOT, 'action.yml'), join(cwd, 'action/action.yml'));
  await must('git', ['init'], { cwd });
  t.match(await run('actionlint', [], { cwd }), { code: 0, stdout: /^$/ });
});
