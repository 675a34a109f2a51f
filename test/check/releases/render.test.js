// What HelmReleases and Applications install, rendered by the real Helm from charts in the repository.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { needs } from '../../support/needs.js';
import { runtimeClass, workload } from '../../support/objects.js';
import { must, runtimefit, tempFolder } from '../../support/process.js';
import * as make from '../../support/releases.js';
import { checkIn, yaml } from '../../support/repository.js';

const { GIT_URL, STATE, application, chartAt, fluxKustomization, helmRelease, source, valuesFor, valuesHolder } = make;
const HELM = needs('helm', 'kubectl', 'git');
const WEB = { path: 'charts/web' };
const text = (className) => yaml(valuesFor(className));

const repository = (files) => tempFolder({ ...STATE, ...chartAt('charts/web'), ...files });
const check = (folder, settings, paths) =>
  checkIn(folder, paths, { render: true, state: ['.state.yaml'], ...settings });
const found = ({ findings }) => findings.map(({ name, rule, value }) => `${name} ${rule} ${value}`).sort();

/** Each row has a release named `name`, and either the class that its pod gets or the reason why it is unread. */
async function expectRows(t, rows, files) {
  const releases = rows.map(({ release }, index) => release(`r${index}`));
  const report = await check(repository({ ...files, 'apps/all.yaml': yaml(...releases) }));
  t.strictSame(report.errors, []);
  rows.forEach(({ title, className, reason, message }, index) => {
    const own = report.findings.filter(({ name }) => name.split('.')[0] === `r${index}`);
    const expected = reason ? `workload-unread ${reason}` : `class-missing ${className}`;
    t.strictSame(
      own.map(({ rule, value }) => `${rule} ${value}`),
      [expected],
      title,
    );
    if (message) t.match(own[0]?.message, message);
  });
}

await t.test("Flux's values", HELM, async (t) => {
  const flux = (spec, chart) => (name) => helmRelease(name, spec, chart);
  const [map, secret] = ['ConfigMap', 'Secret'].map((kind) => ({ kind, name: 'values' }));
  const target = { ...map, valuesKey: 'class', targetPath: 'pod.runtimeClassName' };
  const values = valuesFor('inline');
  const valuesFiles = ['charts/web/values.yaml', './env/prod.yaml'];
  const rows = [
    { title: 'none', release: flux(), className: 'from-chart' },
    { title: 'values', release: flux({ values }), className: 'inline' },
    { title: 'a ConfigMap', release: flux({ valuesFrom: [map] }), className: 'from-map' },
    { title: 'the later entry wins', release: flux({ valuesFrom: [map, secret] }), className: 'from-secret' },
    { title: 'values win over entries', release: flux({ valuesFrom: [secret], values }), className: 'inline' },
    { title: 'a targetPath wins over values', release: flux({ valuesFrom: [target], values }), className: 'targeted' },
    { title: 'a later entry wins over it', release: flux({ valuesFrom: [target, map] }), className: 'from-map' },
    { title: 'valuesFiles', release: flux({}, { valuesFiles }), className: 'from-file' },
    { title: 'entries win over files', release: flux({ valuesFrom: [map] }, { valuesFiles }), className: 'from-map' },
    {
      title: 'an optional entry that is absent',
      release: flux({ valuesFrom: [{ ...map, name: 'absent', optional: true }] }),
      className: 'from-chart',
    },
    {
      title: 'a HelmChart',
      release: flux({ chartRef: { kind: 'HelmChart', name: 'web' }, values }),
      className: 'inline',
    },
    {
      title: "valuesFiles replace the chart's values, which this chart then lacks",
      release: flux({}, { valuesFiles: ['env/prod.yaml'] }),
      reason: 'render-failed',
      message: 'nil pointer',
    },
    { title: 'an absent file', release: flux({}, { valuesFiles: ['absent.yaml'] }), reason: 'values-missing' },
    { title: 'an absent entry', release: flux({ valuesFrom: [{ ...map, name: 'absent' }] }), reason: 'values-missing' },
    {
      title: 'an entry in another namespace',
      release: flux({ valuesFrom: [{ ...map, name: 'far' }] }),
      reason: 'values-missing',
    },
    {
      title: 'an absent key',
      release: flux({ valuesFrom: [{ ...map, valuesKey: 'absent' }] }),
      reason: 'values-missing',
      message: 'has no key "absent"',
    },
    {
      title: 'a Secret that SOPS encrypted',
      release: flux({ valuesFrom: [{ ...secret, name: 'sealed' }] }),
      reason: 'values-missing',
      message: 'is encrypted',
    },
    { title: 'a variable', release: flux({ values: valuesFor('${CLASS}') }), reason: 'values-missing' },
    { title: 'postRenderers', release: flux({ postRenderers: [{ kustomize: {} }] }), reason: 'unsupported' },
    { title: 'a bucket', release: flux({}, { sourceRef: { kind: 'Bucket', name: 'a' } }), reason: 'unsupported' },
    {
      title: 'an absent source',
      release: flux({}, { sourceRef: { kind: 'HelmRepository', name: 'a' } }),
      reason: 'source-missing',
    },
    { title: 'a folder that is no chart', release: flux({}, { chart: 'env' }), reason: 'elsewhere' },
  ];
  const others = [
    valuesHolder('ConfigMap', 'values', { 'values.yaml': text('from-map'), class: 'targeted' }),
    valuesHolder('Secret', 'values', { 'values.yaml': text('from-secret') }),
    { ...valuesHolder('ConfigMap', 'far', { 'values.yaml': '' }), metadata: { name: 'far', namespace: 'other' } },
    { ...valuesHolder('Secret', 'sealed', {}), stringData: { 'values.yaml': 'ENC[AES256_GCM,data:abc]' } },
    source('HelmChart', 'web', helmRelease('web').spec.chart.spec),
  ];
  await expectRows(t, rows, { 'env/prod.yaml': text('from-file'), 'apps/others.yaml': yaml(...others) });
});

await t.test("Argo CD's values", HELM, async (t) => {
  const argo =
    (...sources) =>
    (name) =>
      application(name, ...sources);
  const withHelm = (helm) => argo({ ...WEB, helm });
  const parameters = (value) => [{ name: 'pod.runtimeClassName', value }];
  const [values, valuesObject, valueFiles] = [text('text'), valuesFor('object'), ['../../env/a.yaml']];
  const rows = [
    { title: 'none', release: argo(WEB), className: 'from-chart' },
    { title: 'valueFiles', release: withHelm({ valueFiles }), className: 'file-a' },
    { title: 'a path from the root', release: withHelm({ valueFiles: ['/env/b.yaml'] }), className: 'file-b' },
    { title: 'a glob, in order', release: withHelm({ valueFiles: ['/env/*.yaml'] }), className: 'file-b' },
    { title: 'values win over files', release: withHelm({ valueFiles, values }), className: 'text' },
    { title: 'valuesObject wins over values', release: withHelm({ values, valuesObject }), className: 'object' },
    { title: 'parameters win', release: withHelm({ valuesObject, parameters: parameters('set') }), className: 'set' },
    { title: 'a comma is text', release: withHelm({ parameters: parameters('a,b=c') }), className: 'a,b=c' },
    {
      title: 'the build environment',
      release: withHelm({ parameters: parameters('in-$ARGOCD_APP_NAMESPACE') }),
      className: 'in-shop',
    },
    {
      title: 'fileParameters',
      release: withHelm({ fileParameters: [{ name: 'pod.runtimeClassName', path: '/env/class.txt' }] }),
      className: 'x,{y}',
    },
    {
      title: 'sources, with a file from a ref',
      release: argo({ ...WEB, helm: { valueFiles: ['$config/env/a.yaml'] } }, { ref: 'config' }),
      className: 'file-a',
    },
    { title: '.argocd-source.yaml', release: argo({ path: 'charts/updated' }), className: 'updated' },
    {
      title: 'a file that may be absent',
      release: withHelm({ valueFiles: ['absent.yaml'], ignoreMissingValueFiles: true }),
      className: 'from-chart',
    },
    { title: 'one that may not', release: withHelm({ valueFiles: ['absent.yaml'] }), reason: 'values-missing' },
    { title: 'values that are no map', release: withHelm({ values: '- a' }), reason: 'values-missing' },
    { title: 'a URL', release: withHelm({ valueFiles: ['https://example.invalid/a.yaml'] }), reason: 'elsewhere' },
    {
      title: 'a required value',
      release: argo({ path: 'charts/needy' }),
      reason: 'render-failed',
      message: 'give a host',
    },
    { title: 'a plugin', release: argo({ ...WEB, plugin: {} }), reason: 'unsupported' },
    { title: 'Jsonnet', release: argo({ path: 'jsonnet' }), reason: 'unsupported' },
    {
      title: 'an ApplicationSet',
      release: (name) => ({ ...application(name), kind: 'ApplicationSet', spec: { template: application('a', WEB) } }),
      reason: 'unsupported',
      message: 'argocd appset generate',
    },
  ];
  await expectRows(t, rows, {
    'env/a.yaml': text('file-a'),
    'env/b.yaml': text('file-b'),
    'env/class.txt': 'x,{y}',
    'jsonnet/main.jsonnet': '[]',
    ...chartAt('charts/needy', { template: '{{ required "give a host" .Values.host }}' }),
    ...chartAt('charts/updated'),
    'charts/updated/.argocd-source.yaml': yaml({ helm: { parameters: parameters('updated') } }),
  });
});

await t.test("a release has its own name and namespace, and its chart's defaults are not judged", HELM, async (t) => {
  const releases = [
    helmRelease('a'),
    helmRelease('b', { targetNamespace: 'shop' }),
    helmRelease('c', { releaseName: 'named' }),
    application('d', WEB),
    application('e', { ...WEB, helm: { releaseName: 'other' } }),
  ];
  const report = await check(repository({ 'all.yaml': yaml(...releases), ...chartAt('charts/unused') }));
  t.strictSame(
    report.findings.map(({ namespace, name, release }) => [namespace, name, release]),
    [
      [undefined, 'release-name.default', undefined],
      ['apps', 'a.apps', 'HelmRelease apps/a'],
      ['shop', 'shop-b.shop', 'HelmRelease apps/b'],
      ['apps', 'named.apps', 'HelmRelease apps/c'],
      ['shop', 'd.shop', 'Application apps/d'],
      ['shop', 'other.shop', 'Application apps/e'],
    ],
  );
  t.equal(report.findings[0].file, 'charts/unused/templates/web.yaml');
});

await t.test("a finding points to the value's line, or else to the chart's", HELM, async (t) => {
  const files = {
    'flux.yaml': yaml(helmRelease('a', { values: { note: 'typo-a', ...valuesFor('typo-a') } })),
    'default.yaml': yaml(helmRelease('b')),
    'text.yaml': yaml(application('c', { ...WEB, helm: { values: `replicas: 1\n${text('typo-c')}` } })),
    'set.yaml': yaml(
      application('d', { ref: 'a' }, { ...WEB, helm: { parameters: [{ name: 'pod.runtimeClassName', value: 'd' }] } }),
    ),
    'tag.yaml': yaml(helmRelease('e', { values: { ...valuesFor('windows-2022'), image: { tag: 'ltsc2019' } } })),
    'class.yaml': yaml(runtimeClass('windows-2022')),
  };
  const { findings } = await check(repository(files));
  t.strictSame(Object.fromEntries(findings.map(({ file, line }) => [file, files[file].split('\n')[line - 1].trim()])), {
    'default.yaml': 'chart:',
    'flux.yaml': 'runtimeClassName: typo-a',
    'set.yaml': 'value: d',
    'tag.yaml': 'tag: ltsc2019',
    'text.yaml': 'runtimeClassName: typo-c',
  });
});

await t.test('a release that comes out of a kustomization has its patches and generated values', HELM, async (t) => {
  const overlay = (name, fields) => ({ [`${name}/kustomization.yaml`]: yaml({ resources: ['../base'], ...fields }) });
  const generated = (className) => ({
    configMapGenerator: [{ name: 'values', namespace: 'apps', literals: [`values.yaml=${text(className)}`] }],
    generatorOptions: { disableNameSuffixHash: true },
  });
  const patch = { target: { kind: 'HelmRelease' }, patch: yaml(helmRelease('web', { values: valuesFor('patched') })) };
  const folder = repository({
    'base/kustomization.yaml': 'resources: [release.yaml]',
    'base/release.yaml': yaml(helmRelease('web', { valuesFrom: [{ kind: 'ConfigMap', name: 'values' }] })),
    ...overlay('one', generated('first')),
    ...overlay('two', generated('second')),
    ...overlay('with-patch', { ...generated('third'), patches: [patch] }),
    'inflated/kustomization.yaml': yaml({ helmCharts: [{ name: 'web', valuesInline: valuesFor('inflated') }] }),
  });
  t.strictSame(
    (await check(folder)).findings.map(({ file, overlay, value }) => [file, overlay, value]),
    [
      ['base/release.yaml', 'one', 'first'],
      ['base/release.yaml', 'two', 'second'],
      ['base/release.yaml', 'with-patch', 'patched'],
      ['inflated/kustomization.yaml', undefined, 'unsupported'],
      ['inflated/kustomization.yaml', undefined, 'inflated'],
    ],
  );
});

await t.test('a chart may make releases, also its own', HELM, async (t) => {
  const child = application('child', { ...WEB, helm: { valuesObject: valuesFor('nested') } });
  const root = application('root', { path: 'charts/apps' });
  const apps = chartAt('charts/apps', { template: yaml(root, child) });
  for (const files of [apps, { ...apps, 'root.yaml': yaml(root) }]) {
    t.strictSame(found(await check(repository(files))), ['child.shop class-missing nested']);
  }
  const endless = chartAt('charts/apps', { template: yaml(root).replace('root', '{{ .Release.Name }}x') });
  t.match(found(await check(repository({ ...endless, 'root.yaml': yaml(root) }))), [
    /^release-name.default/,
    /^rootx+ workload-unread refused$/,
  ]);
});

await t.test('a dependency in the repository is added without writing there', HELM, async (t) => {
  const more = 'dependencies: [{name: web, version: 1.0.0, repository: "file://../web"}]';
  const release = helmRelease('a', { values: { web: valuesFor('for-subchart') } }, { chart: 'charts/outer' });
  const folder = repository({
    ...chartAt('charts/outer', { name: 'outer', template: '', more }),
    'a.yaml': yaml(release),
  });
  t.strictSame(found(await check(folder, {}, ['a.yaml'])), ['a.apps class-missing for-subchart']);
  t.throws(() => readFileSync(join(folder, 'charts/outer/charts')), { code: 'ENOENT' });
});

await t.test('a Git source is this repository, unless its URL differs from every remote', HELM, async (t) => {
  const folder = repository({
    'apps/flux.yaml': yaml(helmRelease('known'), source('GitRepository', 'fleet', { url: `${GIT_URL}.git` })),
    'apps/unknown.yaml': yaml(helmRelease('unknown', {}, { sourceRef: { kind: 'GitRepository', name: 'absent' } })),
    'apps/argo.yaml': yaml(application('argo', { ...WEB, repoURL: 'git@git.example.com/team/fleet' })),
  });
  const git = (...args) => must('git', args, { cwd: folder });
  const unread = async () =>
    (await check(join(folder, 'apps'), { state: undefined })).findings.map(({ name, value }) => `${name} ${value}`);
  await git('init');
  t.strictSame(await unread(), [], 'without remotes');
  await git('remote', 'add', 'origin', 'https://git.example.com/team/fork');
  t.strictSame(await unread(), ['argo elsewhere', 'known elsewhere']);
  await git('remote', 'add', 'upstream', 'git@git.example.com:Team/fleet.git');
  t.strictSame(await unread(), [], 'in another form');
});

await t.test('a folder that an object installs must be checked, as it would be installed', HELM, async (t) => {
  const patches = (path) => [{ patch: yaml([{ op: 'add', path, value: 'a' }]) }];
  const objects = [
    application('plain', { path: 'plain' }),
    application('built', { path: 'built' }),
    application('scaled', { path: 'built', kustomize: { patches: patches('/spec/replicas') } }),
    application('images', { path: 'built', kustomize: { images: ['app:2'] } }),
    application('absent', { path: 'absent' }),
    fluxKustomization('flux', { path: './plain', patches: patches('/spec/interval') }),
    fluxKustomization('moved', { path: './plain', patches: patches('/spec/template/spec/runtimeClassName') }),
  ];
  const folder = tempFolder({
    'apps/all.yaml': yaml(...objects),
    '.git/config': '',
    'plain/web.yaml': yaml(workload('Deployment', 'web')),
    'built/web.yaml': yaml(workload('Deployment', 'web')),
    'built/kustomization.yaml': 'resources: [web.yaml]',
  });
  const always = ['absent', 'images', 'moved'];
  for (const { paths, settings, more } of [
    { paths: ['.'], settings: { render: true }, more: [] },
    { paths: ['.'], settings: {}, more: ['built', 'scaled'] },
    { paths: ['apps', 'built'], settings: { render: true }, more: ['flux', 'plain'] },
    { paths: ['.'], settings: { render: true, exclude: ['plain'] }, more: ['flux', 'plain'] },
  ]) {
    const { findings } = await checkIn(folder, paths, settings);
    t.strictSame(findings.map(({ name }) => name).sort(), [...always, ...more].sort());
  }
});

await t.test('a repository of releases cannot pass unread', HELM, async (t) => {
  const sourceRef = { kind: 'HelmRepository', name: 'charts' };
  const releases = Array.from({ length: 69 }, (_, index) =>
    helmRelease(`r${index}`, {}, { chart: `c${index}`, sourceRef }),
  );
  const charts = source('HelmRepository', 'charts', { url: 'https://charts.invalid' });
  const cwd = tempFolder({ 'all.yaml': yaml(charts, ...releases) });
  const { code, stdout } = await runtimefit(['check', '.', '--render', '--strict'], { cwd });
  t.equal(code, 1);
  t.match(
    stdout,
    /^all.yaml:\d+: warn HelmRelease apps\/r0\n.* Add --fetch-charts .*\n {2}68 more with the same cause/,
  );
  t.match(stdout, /\n0 objects checked, 69 not judged: 0 denials, 69 warnings/);
  t.strictSame(found(await checkIn(repository({ 'a.yaml': yaml(helmRelease('a')) }))), [
    'a workload-unread needs-render',
  ]);
});
