// A pull request controls a release, so it must not read other files, give Helm flags or print Secrets.
import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { Tree } from '#dist/check/releases/tree.js';
import { withoutSecrets } from '#dist/check/secrets.js';
import { listed, quote } from '#dist/text/quote.js';
import { needs } from '../../support/needs.js';
import { list, node, runtimeClass } from '../../support/objects.js';
import { runtimefit, tempFolder } from '../../support/process.js';
import { holds } from '../../support/property.js';
import { STATE, application, chartAt, helmRelease, source, valuesFor, valuesHolder } from '../../support/releases.js';
import { checkIn, yaml } from '../../support/repository.js';

const HELM = needs('helm');
const argo = (name, helm) => application(name, { path: 'charts/web', helm });
const found = ({ findings }) => findings.map(({ name, value }) => `${name} ${value}`);
const SETTINGS = { render: true, state: ['.state.yaml'] };

await t.test('a path cannot lead out of the repository', HELM, async (t) => {
  const outside = yaml(valuesFor('outside'));
  const more = 'dependencies: [{name: web, version: 1.0.0, repository: "file://../../../chart"}]';
  const releases = [
    helmRelease('chart', {}, { chart: '../chart' }),
    helmRelease('linked-chart', {}, { chart: 'up/chart' }),
    helmRelease('file', {}, { valuesFiles: ['charts/../../values.yaml'] }),
    helmRelease('dependency', {}, { chart: 'charts/outer' }),
    application('folder', { path: '..' }),
    argo('argo-file', { valueFiles: ['../../../values.yaml'] }),
    argo('linked-file', { valueFiles: ['/.link.yaml'] }),
    argo('glob', { valueFiles: ['../../../*.yaml'] }),
    argo('linked-glob', { valueFiles: ['/up/*.yaml'] }),
    argo('git', { valueFiles: ['/.git/values.yaml'] }),
    argo('parameter', { fileParameters: [{ name: 'pod.runtimeClassName', path: '../../../values.yaml' }] }),
    application('ref', { path: 'charts/web', helm: { valueFiles: ['$own/../values.yaml'] } }, { ref: 'own' }),
  ];
  const folder = tempFolder({
    ...chartAt('chart'),
    'values.yaml': outside,
    ...chartAt('repo/charts/web'),
    ...chartAt('repo/charts/outer', { name: 'outer', more }),
    'repo/.git/values.yaml': outside,
    'repo/.state.yaml': STATE['.state.yaml'],
    'repo/all.yaml': yaml(...releases),
  });
  symlinkSync('..', join(folder, 'repo/up'));
  symlinkSync('../values.yaml', join(folder, 'repo/.link.yaml'));
  t.strictSame(
    found(await checkIn(join(folder, 'repo'), ['all.yaml'], SETTINGS)),
    releases.map(({ metadata }) => `${metadata.name} refused`),
  );

  const step = fc.constantFrom('..', '.', '', 'a', 'repo', 'repo2', '.git', '.GIT', '..a');
  holds(t, 'any path is inside, or refused', fc.array(step, { maxLength: 7 }), (steps) => {
    try {
      const place = new Tree('/work/repo').locate(steps.join('/'), '/work/repo/a');
      return /^\/work\/repo(?:\/|$)/.test(place) && !/\/\.(?:\.|git)(?:\/|$)/i.test(place);
    } catch (error) {
      return error.reason === 'refused';
    }
  });
});

await t.test('no value becomes a flag of Helm', HELM, async (t) => {
  const written = join(tempFolder(), 'out');
  const flag = `--output-dir=${written}`;
  const remote = (name, chart, url) => [
    helmRelease(name, {}, { chart, sourceRef: { kind: 'HelmRepository', name } }),
    source('HelmRepository', name, { url }),
  ];
  const objects = [
    helmRelease('name', { releaseName: flag }),
    helmRelease('chart', {}, { chart: '--help' }),
    argo('value', { parameters: [{ name: 'pod.runtimeClassName', value: flag }] }),
    argo('key', { parameters: [{ name: flag, value: 'a' }], apiVersions: [flag] }),
    argo('version', { kubeVersion: flag }),
    argo('nul', { parameters: [{ name: 'a', value: '\0' }] }),
    argo('namespace', { namespace: '--debug' }),
    ...remote('remote-name', flag, 'http://127.0.0.1:1'),
    ...remote('remote-url', 'web', flag),
    ...remote('scheme', 'web', 'file:///charts'),
  ];
  const folder = tempFolder({ ...STATE, ...chartAt('charts/web'), ...chartAt('--help'), 'all.yaml': yaml(...objects) });
  t.strictSame(found(await checkIn(folder, ['all.yaml'], { ...SETTINGS, fetchCharts: true })), [
    'chart.apps from-chart',
    `value.shop ${flag}`,
    'key.shop from-chart',
    'namespace.--debug from-chart',
    'name refused',
    'version render-failed',
    'nul render-failed',
    'remote-name refused',
    'remote-url refused',
    'scheme refused',
  ]);
  t.notOk(existsSync(written));
});

await t.test('a value from a Secret is printed only in the faulty field', HELM, async (t) => {
  const template = `apiVersion: v1
kind: Pod
metadata:
  name: "web-{{ .Values.token }}"
  annotations: {password: {{ .Values.password | quote }}}
spec:
  runtimeClassName: {{ .Values.class }}
  nodeSelector: {team: {{ .Values.password | quote }}}
  tolerations: [{key: "{{ .Values.token }}", operator: Exists}]
  containers: [{name: web, image: web, env: [{name: A, value: {{ .Values.password | quote }}}]}]
`;
  const secrets = { token: 'hunter2', password: `hunter3 "quoted" ${'and long '.repeat(30)}hunter4` };
  const release = (name, chart, values) => [
    helmRelease(name, { valuesFrom: [{ kind: 'Secret', name }] }, { chart }),
    valuesHolder('Secret', name, { 'values.yaml': typeof values === 'string' ? values : yaml(values) }),
  ];
  const objects = [
    ...release('typo', 'charts/web', { ...secrets, class: 'gvisr' }),
    ...release('placed', 'charts/web', { ...secrets, class: 'windows-2022' }),
    ...release('failing', 'charts/failing', secrets),
    ...release('broken', 'charts/web', 'token: "hunter5\n'),
  ];
  const cwd = tempFolder({
    '.state.json': list([runtimeClass('windows-2022'), node('windows', 2022)]),
    ...chartAt('charts/web', { template }),
    ...chartAt('charts/failing', { template: '{{ fail .Values.password }}' }),
    'all.yaml': yaml(...objects),
  });
  const formats = ['json', 'markdown', 'sarif'];
  const reports = formats.map((format) => `--report=${format}=${format}`);
  const args = ['check', 'all.yaml', '--render', '--verbose', '--state', '.state.json', ...reports];
  const { stdout, stderr } = await runtimefit(args, { cwd });
  t.notMatch(stdout + stderr + formats.map((format) => readFileSync(join(cwd, format))).join(), 'hunter');
  for (const shown of ['Pod apps/web-***', '"gvisr"', 'pod-no-nodes', 'may quote a Secret', 'of the Secret "broken"']) {
    t.match(stdout, shown);
  }
});

await t.test('a value from a Secret is hidden also where a message escapes or shortens it', async (t) => {
  const secret = fc.string({ unit: 'binary', size: 'max', maxLength: 200 }).map((rest) => `hunter${rest}`);
  holds(
    t,
    'quoted or listed',
    secret,
    (text) => withoutSecrets(`${quote(text)} ${listed([text])}`, [text]) === '"***" ***',
    0.1,
  );
});
