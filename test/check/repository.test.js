import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, OS, affinity, list, node, pod, runtimeClass, workload } from '../support/objects.js';
import { tempFolder } from '../support/process.js';
import { chartFile, checkIn, verdicts, yaml } from '../support/repository.js';

const BAD = yaml(runtimeClass('bad', 'Bad'));
const TEMPLATE = BAD.replace('Bad', '{{ .Values.handler }}');
const filesOf = (list) => list.map(({ file }) => file);

await t.test('a folder may hold files that are not manifests, but a named file must be one', async (t) => {
  const others = {
    'chart/Chart.yaml': chartFile('a'),
    'chart/values.yaml': 'apiVersion: v1\nkind: Deployment',
    'chart/templates/bare.yaml': TEMPLATE,
    'chart/templates/deep/quoted.yaml': BAD.replace('Bad', '"{{ .Values.handler }}"'),
    'env/production.yaml': 'kind: DaemonSet\nreplicas: 1',
    'tsconfig.json': '{\n  // kind words\n  "a": [1,],\n}',
    'azure.json': '{\n  /* a: b */ "apiVersion": "2021-01-01", "kind": "app" \n  // c\n "d": 1}',
    'jinja.yaml': `{% if a %}\n${BAD}{% endif %}`,
    'envsubst.yaml': `${BAD}\${MORE}\n`,
    'list.yaml': '- kind: a',
    'empty.yaml': '',
    'overlay/kustomization.yaml': 'patches: [{path: a.yaml}, {patch: x}]\npatchesStrategicMerge: [../patches/b.yaml]',
    'overlay/a.yaml': BAD,
    'overlay/unused_patch.yaml': BAD,
    'patches/b.yaml': BAD,
  };
  const folder = tempFolder({
    ...others,
    'chart/templates/plain.yaml': BAD,
    'other.yaml': 'apiVersion: v1\nkind: Secret',
  });
  const report = await checkIn(folder);
  t.strictSame([verdicts(report), report.errors], [['chart/templates/plain.yaml:5 deny handler-invalid'], []]);
  t.strictSame([report.objects, report.skipped.get('kind'), report.skippedFiles], [1, 1, Object.keys(others).length]);
  t.equal(report.notes.length, 1);
  t.match(
    report.notes[0].message,
    /2 chart templates .* 2 unrendered templates .* 3 kustomize patches .* Add --render/,
  );

  for (const file of ['chart/templates/bare.yaml', 'env/production.yaml', 'jinja.yaml', 'azure.json']) {
    t.strictSame(filesOf((await checkIn(folder, ['.', `./${file}`])).errors).length, 1, file);
  }
});

await t.test('a broken manifest in a folder is an error', async (t) => {
  const broken = {
    'indent.yaml': BAD.replace('handler', ' handler'),
    'comment.json': `// a: b\n${JSON.stringify(runtimeClass('a'), undefined, 2)}`,
    'no-kind.yaml': BAD.replace('kind', 'Kind'),
    'no-version.yaml': BAD.replace('apiVersion', 'apiversion'),
    'second-document.yaml': `${yaml(runtimeClass('a'))}---\nhandler: [`,
    'unmarked-utf16.yaml': Buffer.from(BAD, 'utf16le'),
    'values.yaml': BAD.replace('node.k8s.io/', ''),
  };
  t.strictSame(filesOf((await checkIn(tempFolder(broken))).errors), Object.keys(broken).sort());
});

await t.test('with --strict, a path that holds no manifest is an error', async (t) => {
  const folder = tempFolder({
    'empty.yaml': '# nothing\n---\n',
    'docs/a.yaml': 'a: 1',
    'ok/a.yaml': runtimeClass('a', 'runc'),
  });
  for (const [paths, more, code] of [
    [['ok', 'empty.yaml'], {}, 2],
    [['docs'], {}, 2],
    [['ok'], { exclude: ['ok'] }, 2],
    [['ok'], { exclude: ['a.yaml'] }, 2],
    [['.'], {}, 0],
    [['ok', 'empty.yaml'], { exclude: ['empty.yaml'] }, 0],
  ]) {
    t.equal((await checkIn(folder, paths, { ...more, strict: true })).exitCode(true), code, paths.join(' '));
    t.equal((await checkIn(folder, paths, more)).exitCode(false), 0);
  }
});

await t.test('what the API server or the webhook would refuse is found', async (t) => {
  const linux = node('linux', 'linux', { handlers: ['runc'] });
  linux.status.nodeInfo = { kubeletVersion: 'v1.30.3' };
  const folder = tempFolder({
    'state.yaml': yaml(linux, { ...runtimeClass('plain', 'runc'), overhead: { podFixed: { cpu: '250m' } } }),
    'handler.yaml': yaml(pod('a', 'runc')),
    'overhead.yaml': yaml(workload('Job', 'a', 'plain', { overhead: { cpu: '1m' } })),
    'os.yaml': yaml(runtimeClass('windows'), workload('Deployment', 'a', 'windows', { os: { name: 'linux' } })),
    'removed.yaml': yaml({ ...workload('Deployment', 'a'), apiVersion: 'extensions/v1beta1' }),
  });
  const state = ['state.yaml'];
  for (const [file, settings, expected, code] of [
    ['handler.yaml', { state }, ['warn class-missing'], 0],
    ['handler.yaml', {}, [], 0],
    ['overhead.yaml', { state }, ['deny pod-class-conflict'], 1],
    ['os.yaml', {}, ['deny pod-os-conflict'], 1],
    ['removed.yaml', { state }, ['warn api-removed'], 0],
    ['removed.yaml', {}, ['warn api-removed'], 0],
  ]) {
    const report = await checkIn(folder, [file], settings);
    const found = report.findings.map(({ action, rule }) => `${action} ${rule}`);
    t.strictSame(
      [found, report.exitCode(false), report.lacksNodes && Boolean(settings.state)],
      [expected, code, false],
      file,
    );
  }
});

await t.test('a pod that is too complex to judge cannot pass', async (t) => {
  const nodes = Array.from({ length: 500 }, (_, index) => node(`n${index}`, 2022, { labels: { id: `${index}` } }));
  const terms = Array.from({ length: 5000 }, (_, index) => [['id', 'Gt', `${1000 + index}`]]);
  const folder = tempFolder({
    'a.json': list([
      ...nodes,
      runtimeClass('windows-2022'),
      pod('a', 'windows-2022', { affinity: affinity(...terms) }),
    ]),
  });
  const report = await checkIn(folder);
  t.match(
    [report.notJudged, report.errors],
    [[{ name: 'a', reason: 'budget' }], [{ message: 'too complex to judge' }]],
  );
  t.equal(report.objects, 1);
});

await t.test('--exclude', async (t) => {
  const files = ['app/a.yaml', 'app/test/b.yaml', 'test/c.yml'];
  const folder = tempFolder(Object.fromEntries(files.map((file) => [file, BAD])));
  for (const [glob, path, left] of [
    ['test', '.', ['app/a.yaml']],
    ['test/', '.', ['app/a.yaml']],
    ['test/**', '.', ['app/a.yaml', 'app/test/b.yaml']],
    ['./test', '.', ['app/a.yaml', 'app/test/b.yaml']],
    ['*.yaml', '.', ['test/c.yml']],
    ['app/*.yaml', 'app', ['app/test/b.yaml']],
    ['test/*.yaml', 'app', ['app/a.yaml']],
    [join(folder, 'app'), '.', ['test/c.yml']],
    ['runtimefit-*', '.', files],
  ]) {
    t.strictSame(
      filesOf((await checkIn(folder, [path], { exclude: [glob] })).findings),
      left,
      glob.replace(folder, ''),
    );
  }
  await t.rejects(checkIn(folder, ['.'], { exclude: ['!app'] }), /cannot take "!app"/);
});

await t.test('a pod is judged by the nearer definition of its class', async (t) => {
  const classFor = (release) => yaml(runtimeClass('windows', undefined, { build: BUILDS[release] }));
  const podFor = (release) =>
    yaml(pod('web', 'windows', { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[release] } }));
  const layout = {
    'a/class.yaml': classFor(2019),
    'a/apps/web.yaml': podFor(2019),
    'a/z/deeper/class.yaml': classFor(2025),
    'a/z/deeper/web.yaml': podFor(2025),
    'b/cluster/class.yaml': classFor(2025),
    'b/cluster/own.yaml': `${podFor(2019)}---\n${classFor(2019)}`,
    'b/cluster/web.yaml': podFor(2025),
    'b/cluster/z.yaml': classFor(2025),
    'c/class.yaml': classFor(2025),
    'c/wrong.yaml': podFor(2019),
  };
  const report = await checkIn(tempFolder(layout));
  t.strictSame(filesOf(report.findings), ['c/wrong.yaml']);
  t.equal(report.notes.length, 1);
  t.match(report.notes, [{ file: 'b/cluster/web.yaml', message: 'z.yaml:1 was used and not b/cluster/own.yaml' }]);
});

await t.test('--render runs Helm', needs('helm'), async (t) => {
  const deployment = yaml(workload('Deployment', 'web', 'windows-2022', { image: 'app:TAG' }));
  const folder = tempFolder({
    '-folder/Chart.yaml': chartFile('shop'),
    '-folder/values.yaml': 'handler: Bad\ntag: ltsc2019',
    '-folder/templates/all.yaml': `{{- if true }}\n${deployment.replace('TAG', '{{ .Values.tag }}')}---\n${TEMPLATE}{{- end }}`,
    '-folder/templates/class.yaml': yaml(runtimeClass('windows-2022')),
    '-folder/charts/sub/Chart.yaml': chartFile('sub'),
    '-folder/charts/sub/templates/class.yaml': BAD,
    'library/Chart.yaml': chartFile('library', 'type: library'),
    'needy/Chart.yaml': chartFile('needy'),
    'needy/templates/a.yaml': '{{ required "give a host" .Values.host }}',
  });
  const report = await checkIn(folder, ['.'], { render: true });
  const lineWith = (text) =>
    readFileSync(join(folder, '-folder/templates/all.yaml'), 'utf8')
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1;
  t.strictSame(verdicts(report).sort(), [
    '-folder/charts/sub/templates/class.yaml:5 deny handler-invalid',
    `-folder/templates/all.yaml:${lineWith('image:')} warn image-tag-mismatch`,
    `-folder/templates/all.yaml:${lineWith('handler:')} deny handler-invalid`,
  ]);
  t.equal(report.errors.length, 1);
  t.match(report.errors, [{ file: 'needy/Chart.yaml', message: /^`helm template` failed: .*give a host$/ }]);

  const fewer = await checkIn(folder, ['.'], { render: true, exclude: ['needy', 'all.yaml'] });
  t.strictSame([fewer.findings.length, fewer.errors], [1, []]);
});

await t.test('--render runs kustomize on each overlay', needs('kubectl'), async (t) => {
  const overlay = (name, more = '') => ({
    [`${name}/kustomization.yaml`]: `resources: [../base]\nnameSuffix: -${name}\n${more}`,
  });
  const folder = tempFolder({
    'base/kustomization.yaml': 'resources: [classes.yaml]',
    'base/classes.yaml': `${yaml(runtimeClass('b', 'runc'))}---\n${BAD}`,
    ...overlay('fixed', 'patches: [{path: patch.yaml}]'),
    'fixed/patch.yaml': BAD.replace('Bad', 'runc'),
    ...overlay('unfixed'),
    'loose.yaml': BAD,
    'broken/kustomization.yaml': 'resources: [absent.yaml]',
  });
  const report = await checkIn(folder, ['.'], { render: true });
  t.strictSame(verdicts(report), ['base/classes.yaml:11 deny handler-invalid', 'loose.yaml:5 deny handler-invalid']);
  t.match(report.findings[0], { name: 'bad-unfixed', overlay: 'unfixed' });
  t.equal(report.objects, 5);
  t.match(report.errors, [
    { file: 'broken/kustomization.yaml', message: /^`kubectl kustomize` failed: .*absent.yaml/ },
  ]);
});

await t.test('--render without Helm is an error, not a pass', async (t) => {
  const folder = tempFolder({ 'Chart.yaml': chartFile('a') });
  const { PATH } = process.env;
  process.env.PATH = folder;
  const { errors } = await checkIn(folder, ['.'], { render: true }).finally(() => (process.env.PATH = PATH));
  t.match(errors, [{ message: 'helm is not on PATH' }]);
});
