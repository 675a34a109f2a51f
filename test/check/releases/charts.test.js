// --fetch-charts, with charts served over HTTP and OCI on loopback.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { needs } from '../../support/needs.js';
import { COMMAND, must, run, runtimefit, tempFolder } from '../../support/process.js';
import { Registry, standIn } from '../../support/registry.js';
import { STATE, application, chartAt, helmRelease, source, valuesFor } from '../../support/releases.js';
import { yaml } from '../../support/repository.js';

/** Packs two versions of a chart, each with its version as the default class. */
async function packCharts() {
  const folder = tempFolder();
  for (const version of ['1.0.0', '2.0.0']) {
    const files = { ...chartAt('web'), 'web/values.yaml': yaml({ ...valuesFor(version), image: {} }) };
    await must('helm', ['package', join(tempFolder(files), 'web'), '--version', version, '-d', folder]);
  }
  await must('helm', ['repo', 'index', folder]);
  return folder;
}

async function check(cwd, ...flags) {
  const result = await runtimefit(['check', '.', '--state=.state.yaml', '-o', 'json', ...flags], { cwd });
  const { findings } = JSON.parse(result.stdout);
  const found = findings.map(({ name, message }) => [name, /RuntimeClass "(.*?)"/.exec(message)?.[1] ?? message]);
  return { ...result, found: Object.fromEntries(found) };
}

const fromRepository = (name, version, spec) =>
  helmRelease(name, spec, { chart: 'web', version, sourceRef: { kind: 'HelmRepository', name: 'charts' } });

await t.test('charts from repositories', needs('helm', 'docker-registry'), async (t) => {
  const packed = await packCharts();

  await t.test('over HTTP', async (t) => {
    const requests = [];
    let isDown = false;
    const host = await standIn(t, ({ url }, response) => {
      requests.push(url);
      if (isDown) response.writeHead(503).end();
      else response.end(readFileSync(join(packed, url)));
    });
    const url = `http://${host}`;
    const more = `dependencies: [{name: web, version: 2.0.0, repository: "${url}"}]`;
    const cwd = tempFolder({
      ...STATE,
      ...chartAt('outer', { name: 'outer', template: '', more }),
      'all.yaml': yaml(
        source('HelmRepository', 'charts', { url: `${url}/` }),
        fromRepository('old', '1.0.0'),
        fromRepository('typo', '1.0.0', { values: valuesFor('gvisr') }),
        application('argo', { repoURL: url, chart: 'web', targetRevision: '2.0.0' }),
        application('outer', { path: 'outer' }),
      ),
    });
    const unfetched = await check(cwd, '--render');
    t.strictSame([requests, Object.keys(unfetched.found)], [[], ['old', 'typo', 'argo', 'outer']]);
    t.equal(unfetched.found.typo, 'gvisr', 'the class in its values is still checked');

    const { found, code } = await check(cwd, '--fetch-charts', '--strict');
    t.strictSame(found, { 'old.apps': '1.0.0', 'typo.apps': 'gvisr', 'argo.shop': '2.0.0', 'outer.shop': '2.0.0' });
    t.equal(code, 1);
    t.strictSame(requests.filter((path) => path.endsWith('.tgz')).sort(), ['/web-1.0.0.tgz', '/web-2.0.0.tgz']);

    isDown = true;
    const down = await check(cwd, '--fetch-charts', '--write-baseline=known.json');
    t.match(down, { code: 2, found: { old: /was not downloaded.*503/ }, stderr: 'the baseline was not written' });
  });

  await t.test('over OCI', async (t) => {
    const storage = tempFolder();
    const [plain, tls] = await Promise.all([Registry.start({ storage }), Registry.start({ storage, tls: true })]);
    t.teardown(() => Promise.all([plain.stop(), tls.stop()]));
    const push = (version) =>
      run('helm', ['push', join(packed, `web-${version}.tgz`), `oci://${plain.host}/charts`, '--plain-http']);
    const { stdout, stderr } = await push('1.0.0');
    const [digest] = /sha256:\w+/.exec(stdout + stderr);
    await push('2.0.0');
    const byRef = (name, ref) => [
      source('OCIRepository', name, { url: `oci://${plain.host}/charts/web`, ref, insecure: true }),
      helmRelease(name, { chartRef: { kind: 'OCIRepository', name } }),
    ];
    const cwd = tempFolder({
      ...STATE,
      'all.yaml': yaml(
        source('HelmRepository', 'charts', { type: 'oci', url: `oci://${tls.host}/charts` }),
        fromRepository('range', '<2'),
        ...byRef('tag', { tag: '1.0.0' }),
        ...byRef('semver', { semver: '>=1', tag: '1.0.0' }),
        ...byRef('digest', { digest, tag: '2.0.0' }),
        application('bare', { repoURL: `${tls.host}/charts`, chart: 'web', targetRevision: '2.0.0' }),
        application('whole', { repoURL: `oci://${tls.host}/charts/web`, path: '.', targetRevision: '1.0.0' }),
      ),
    });
    t.strictSame((await check(cwd, '--fetch-charts', '--ca-file', tls.caFile)).found, {
      'range.apps': '1.0.0',
      'tag.apps': '1.0.0',
      'semver.apps': '2.0.0',
      'digest.apps': '1.0.0',
      'bare.shop': '2.0.0',
      'whole.shop': '1.0.0',
    });
  });
});

await t.test('progress is shown on a terminal, and only there', needs('helm', 'script'), async (t) => {
  const cwd = tempFolder({ ...chartAt('charts/web'), 'all.yaml': yaml(helmRelease('a'), helmRelease('b')) });
  const line = `'${process.execPath}' '${COMMAND}' check . --render`;
  t.match((await run('script', ['-qec', line, '/dev/null'], { cwd })).stdout, 'rendering: 2 of 2');
  t.notMatch((await runtimefit(['check', '.', '--render'], { cwd })).stderr, 'rendering');
});
