// `--binaries` in each command, against a real registry.
import { existsSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import t from 'tap';
import { unpackDebianPrograms } from '../support/debian.js';
import { needs } from '../support/needs.js';
import { ARCH, list, node, pod, workload } from '../support/objects.js';
import { must, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { elf, layerBytes, script, symlink } from '../support/programs.js';
import { Registry, digestOf } from '../support/registry.js';

const [AMD, ARM] = ['amd64', 'arm64'].map((name) => node(`${name}-1`, 'linux', { labels: { [ARCH]: name } }));
const stateOf = (...objects) => `--state=${tempFile('state.json', list(objects))}`;
const mismatches = ({ findings }) => findings.filter(({ rule }) => rule === 'image-binary-mismatch');
const verdicts = ({ workloads }) => Object.fromEntries(workloads.map(({ name, verdict }) => [name, verdict]));

async function command(...args) {
  const { code, stdout, stderr } = await runtimefit([...args, '--registry', '--plain-http', '--output=json']);
  if (!stdout.startsWith('{')) throw new Error(stderr);
  return { code, ...JSON.parse(stdout), stderr };
}

await t.test('generated images', needs('docker-registry'), async (t) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const bases = {};
  for (const name of ['amd64', 'arm64']) {
    bases[name] = await layerBytes({ 'bin/dash': elf(name), 'bin/sh': symlink('dash'), entry: script('#!/bin/sh') });
  }
  /** `holds` maps each variant's architecture to that of its /app. */
  async function push(name, holds) {
    const members = [];
    for (const [architecture, program] of Object.entries(holds)) {
      const layers = [bases[architecture], await layerBytes({ app: elf(program) })];
      const platform = { os: 'linux', architecture };
      const pushed = await registry.pushImage(name, { ...platform, config: { Entrypoint: ['/app'] } }, { layers });
      members.push({ ...pushed, platform });
    }
    await registry.pushIndex(`${name}:1`, members);
    return `${registry.host}/${name}:1`;
  }
  const honest = await push('honest', { amd64: 'amd64', arm64: 'arm64' });
  const liar = await push('liar', { amd64: 'amd64', arm64: 'amd64' });
  const deployment = (name, image, fields) =>
    workload('Deployment', name, undefined, { containers: [{ name: 'app', image, ...fields }] });
  const inVolume = { command: ['/tools/run'], volumeMounts: [{ name: 'tools', mountPath: '/tools' }] };
  const workloads = [
    deployment('honest', honest, { command: ['/entry', '/app'] }),
    deployment('liar', liar),
    deployment('shell', liar, { command: ['sh'] }),
    deployment('volume', honest, inVolume),
  ];
  const files = tempFile('workloads.json', list(workloads));
  const blobs = async () => (await registry.requests()).filter((request) => request.includes('/blobs/'));

  await t.test('check', async (t) => {
    t.strictSame((await command('check', files, stateOf(AMD, ARM))).findings, [], 'the manifests show nothing');
    t.strictSame(await blobs(), [], 'and no layer is read without the flag');
    const report = await command('check', files, stateOf(AMD, ARM), '--binaries');
    t.match(report.findings, [{ name: 'liar', message: /linux\/arm64, but its "\/app" is built for amd64/ }]);
    t.equal(report.findings.length, 1);
    t.match(report.stderr, `a program of ${honest} was not read: "/tools/run" may be in the volume`);
    t.match(report.notJudged, [{ name: 'volume', reason: 'programs' }]);
    const reads = (await blobs()).filter((request) => request.endsWith(digestOf(bases.arm64)));
    t.equal(reads.length, 1, 'the layer that two repositories share was read once');
    const { stdout } = await runtimefit(['check', files, stateOf(AMD, ARM), '--binaries', '--plain-http']);
    t.match(
      stdout,
      'Not fully checked: 1 object whose programs could not be read',
      'the summary counts what was not read',
    );
    t.strictSame((await command('check', files, stateOf(AMD), '--binaries')).findings, [], 'no node pulls the fault');
  });

  await t.test('a layer that the registry has lost', async (t) => {
    const image = await push('lost', { arm64: 's390x' });
    const hash = digestOf(await layerBytes({ app: elf('s390x') })).slice('sha256:'.length);
    rmSync(join(registry.storage, 'docker/registry/v2/blobs/sha256', hash.slice(0, 2), hash), { recursive: true });
    const args = ['check', tempFile('lost.json', deployment('lost', image)), stateOf(ARM), '--binaries'];
    const { findings, notJudged } = await command(...args);
    t.strictSame([findings, notJudged.map(({ reason }) => reason)], [[], ['programs']]);
    const baseline = join(tempFolder(), 'baseline.yaml');
    const { code } = await runtimefit([...args, '--plain-http', `--write-baseline=${baseline}`]);
    t.strictSame([code, existsSync(baseline)], [2, false], 'no baseline is written from a part of the findings');
  });

  await t.test('audit', async (t) => {
    const ownerReferences = [{ apiVersion: 'example.com/v1', kind: 'Runner', name: 'ci', uid: '1', controller: true }];
    // These two pods differ only in their commands, and their owner's next pod may land on an arm64 node.
    const pods = ['sh', '/app'].map((word, index) => {
      const containers = [{ name: 'app', image: liar, command: [word] }];
      return pod(`ci-${index}`, undefined, { containers, nodeName: 'arm64-1', metadata: { ownerReferences } });
    });
    const report = await command('audit', '-A', stateOf(AMD, ARM, ...workloads, ...pods), '--binaries');
    t.strictSame(
      mismatches(report)
        .map(({ name }) => name)
        .sort(),
      ['ci', 'liar'],
    );
  });

  await t.test('explain', async (t) => {
    const explained = await command('explain', 'deployment/liar', stateOf(AMD, ARM, ...workloads), '--binaries');
    t.equal(mismatches(explained).length, 1);
    t.match(explained.nodes, [
      { examples: ['amd64-1'], runs: true },
      { examples: ['arm64-1'], runs: false, reasons: [/starts "\/app", which is built for amd64/] },
    ]);
  });

  await t.test(
    'a single manifest that is wrong does not keep a pod off the nodes that its program suits',
    async (t) => {
      const config = { os: 'linux', architecture: 'amd64', config: { Cmd: ['/app'] } };
      await registry.pushImage('single:1', config, { layers: [await layerBytes({ app: elf('arm64') })] });
      // A node finds nothing for itself in an index, so that one must still be published again.
      const wrong = [
        deployment('single', `${registry.host}/single:1`),
        deployment('index', await push('index', { amd64: 'arm64' })),
      ];
      const explained = await command('explain', 'deployment/single', stateOf(AMD, ARM, ...wrong), '--binaries');
      t.strictSame(explained.nodes.map(({ architecture, runs }) => [architecture, runs]).sort(), [
        ['amd64', false],
        ['arm64', true],
      ]);
      const plan = await command('plan', '-A', '--retire=amd64', '--add=arm64', stateOf(AMD, ...wrong), '--binaries');
      t.strictSame(verdicts(plan), { index: 'rebuild', single: 'moves' });
    },
  );

  await t.test('plan', async (t) => {
    const args = ['plan', '-A', '--retire=amd64', '--add=arm64', stateOf(AMD, ...workloads)];
    t.equal(verdicts(await command(...args)).liar, 'moves');
    const plan = await command(...args, '--binaries');
    t.strictSame(verdicts(plan), { honest: 'moves', liar: 'rebuild', shell: 'moves', volume: 'unknown' });
    t.match(plan.workloads.find(({ name }) => name === 'liar').reason, /"\/app", which is built for amd64/);
    t.equal(plan.code, 1);
  });
});

const withDebian = needs('docker-registry', 'buildah', 'podman', 'apt-get', 'dpkg-deb');

await t.test("images that buildah made from Debian's programs", withDebian, async (t) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const context = tempFolder({
    'entry.sh': '#!/bin/sh\nexec "$@"\n',
    'policy.json': { default: [{ type: 'insecureAcceptAnything' }] },
    Containerfile: [
      'FROM scratch',
      ...['ARG SYSTEM', 'ARG PROGRAM'],
      ...['COPY dash-$SYSTEM/ /', 'COPY tini-$SYSTEM/ /', 'COPY hello-$PROGRAM/ /', 'COPY --chmod=755 entry.sh /'],
      ...['ENTRYPOINT ["tini", "--", "/entry.sh"]', 'CMD ["hello"]'],
    ].join('\n'),
  });
  await unpackDebianPrograms(context);
  const storage = [`--root=${tempFolder()}`, `--runroot=${tempFolder()}`, '--storage-driver=vfs'];
  const policy = `--signature-policy=${context}/policy.json`;
  // Buildah needs netavark. Its package on conda-forge lacks that, and Podman's has it.
  const helpers = process.env.PATH.split(delimiter).map((folder) => `"${join(folder, '../lib/podman')}"`);
  const settings = `[engine]\nhelper_binaries_dir = [${helpers}, {append = true}]\n`;
  const env = { CONTAINERS_CONF: tempFile('containers.conf', settings) };
  const buildah = (...args) => must('buildah', [...storage, ...args], { env });
  /** Each entry gives a variant's architecture, its base's, and its program's. */
  async function build(name, ...entries) {
    for (const [platform, system, program] of entries) {
      const variables = [`--build-arg=SYSTEM=${system}`, `--build-arg=PROGRAM=${program}`];
      await buildah(
        'build',
        policy,
        '--layers',
        `--platform=linux/${platform}`,
        ...variables,
        `--manifest=${name}`,
        context,
      );
    }
    await buildah(
      'manifest',
      'push',
      policy,
      '--all',
      '--tls-verify=false',
      name,
      `docker://${registry.host}/${name}:1`,
    );
    return pod(name, undefined, { image: `${registry.host}/${name}:1` });
  }
  const native = (name) => [name, name, name];
  const pods = [
    await build('honest', native('amd64'), native('arm64')),
    await build('liar', native('amd64'), ['arm64', 'arm64', 'amd64']),
    await build('mislabelled', ['amd64', 'arm64', 'arm64']),
  ];
  const { findings, stderr } = await command('check', tempFile('pods.json', list(pods)), stateOf(ARM), '--binaries');
  t.equal(stderr, '');
  t.strictSame(
    findings.map(({ name, rule }) => `${name} ${rule}`),
    ['liar image-binary-mismatch', 'mislabelled image-binary-mismatch'],
  );
  t.match(findings[0].message, 'linux/arm64, but its "/usr/bin/hello" is built for amd64');
  t.match(findings[1].message, /"\/usr\/bin\/tini" is built for arm64.* The manifest is what is wrong/);
});
