// `plan --binaries`, against a real registry.
import t from 'tap';
import { needs } from '../support/needs.js';
import { ARCH, list, node, workload } from '../support/objects.js';
import { runtimefit, tempFile } from '../support/process.js';
import { elf, layerBytes } from '../support/programs.js';
import { Registry } from '../support/registry.js';

/** What `/app` is built for in each image's arm64 variant. In the amd64 variant it is built for amd64. */
const PROGRAMS = { right: 'arm64', wrong: 'amd64', missing: undefined };

await t.test('a program decides a move to another architecture', needs('docker-registry'), async (t) => {
  const registry = await Registry.start();
  t.teardown(() => registry.stop());
  const workloads = [];
  for (const [name, onArm] of Object.entries(PROGRAMS)) {
    const variants = [];
    for (const [architecture, program] of Object.entries({ amd64: 'amd64', arm64: onArm })) {
      const layers = [await layerBytes(program ? { app: elf(program) } : {})];
      variants.push(await registry.pushImage(name, { os: 'linux', architecture }, { layers }));
    }
    await registry.pushIndex(`${name}:1`, variants);
    const containers = [{ name, image: `${registry.host}/${name}:1`, command: ['/app'] }];
    workloads.push(workload('Deployment', name, undefined, { containers }));
    workloads.push(
      workload('Deployment', `held-${name}`, undefined, { containers, nodeSelector: { [ARCH]: 'amd64' } }),
    );
  }
  const arm = node('arm', 'linux', { labels: { [ARCH]: 'arm64' } });

  for (const { flags, nodes = [], verdicts } of [
    { flags: '--retire amd64 --add arm64', verdicts: 'moves edit moves edit moves edit' },
    { flags: '--retire amd64 --add arm64 --binaries', verdicts: 'moves edit rebuild rebuild unknown unknown' },
    { flags: '--retire amd64 --binaries', nodes: [arm], verdicts: 'moves edit rebuild rebuild unknown unknown' },
    { flags: '--add arm64 --binaries', verdicts: 'stays stays rebuild stays unknown stays' },
  ]) {
    const state = tempFile('state.json', list([node('x86'), ...nodes, ...workloads]));
    const { stdout } = await runtimefit([
      'plan',
      '--state',
      state,
      '--registry',
      '--plain-http',
      '-o',
      'json',
      ...flags.split(' '),
    ]);
    const plan = JSON.parse(stdout);
    t.equal(plan.workloads.map(({ verdict }) => verdict).join(' '), verdicts, flags);
    if (!flags.includes('--binaries')) continue;
    t.match(plan.workloads[2], { reason: 'starts "/app", which is built for amd64.', fix: 'Build "/app" for arm64.' });
    t.strictSame(
      plan.images.map(({ image }) => image),
      [`${registry.host}/wrong:1`],
    );
  }
});
