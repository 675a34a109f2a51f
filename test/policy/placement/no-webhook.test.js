// Where nothing places pods, a placement that a workload needs is a finding with edits.
import t from 'tap';
import { indexOf, manifestOf } from '../../support/facts.js';
import { judge, patched, verdicts } from '../../support/judge.js';
import { ARCH, BUILD, BUILDS, OS, PROCESS, affinity, node, runtimeClass, workload } from '../../support/objects.js';

const images = { amd64: manifestOf('linux/amd64'), anywhere: indexOf('linux', 'linux/arm64', 2019, 2022) };
const state = [
  runtimeClass('w', PROCESS, { build: '2022' }),
  node('amd'),
  node('arm', 'linux', { labels: { [ARCH]: 'arm64' } }),
  node('old', 2019),
  node('new', 2022),
];
const BEFORE_2022 = ['10.0.14393', '10.0.17763', '10.0.18362', '10.0.18363', '10.0.19041', '10.0.19042'];
const deployment = (className, spec) => workload('Deployment', 'd', className, spec);

await t.test('one finding has the edits that place the workload', async (t) => {
  for (const mode of ['no-webhook', 'audit']) {
    for (const { name, object, pods, rule = 'pod-unpatched', gets } of [
      {
        name: "a class's build outlives today's nodes",
        object: deployment('w'),
        gets: { nodeSelector: { [OS]: 'windows' }, affinity: affinity([[BUILD, 'NotIn', ...BEFORE_2022]]) },
      },
      {
        name: 'placement: exact',
        object: deployment('w'),
        pods: { placement: 'exact' },
        gets: { nodeSelector: { [OS]: 'windows', [BUILD]: BUILDS[2022] } },
      },
      {
        name: 'another rule reports it already, for an image without a class',
        rule: 'image-platform',
        object: deployment(undefined, { image: 'amd64' }),
        gets: { nodeSelector: { [OS]: 'linux', [ARCH]: 'amd64' } },
      },
    ]) {
      const setting = { state, images, config: { mode, pods }, caller: 'check' };
      const decision = judge(object, setting);
      t.strictSame([verdicts(decision), decision.patch], [[`warn ${rule}`], []], `${mode}: ${name}`);
      const edited = patched(object, decision.findings[0].edits);
      t.strictSame(edited.spec.template, { ...object.spec.template, spec: { ...object.spec.template.spec, ...gets } });
      t.strictSame(verdicts(judge(edited, setting)), []);
    }
  }
});

await t.test('a workload that needs nothing, or whose placement is a guess, gets no edit', async (t) => {
  const setting = { state, images, config: { mode: 'no-webhook' }, caller: 'check' };
  t.strictSame(verdicts(judge(deployment(undefined, { image: 'anywhere' }), setting)), []);
  const { findings } = judge(deployment(undefined, { image: 'app:ltsc2019' }), setting);
  t.strictSame(
    findings.map(({ edits }) => edits),
    [undefined],
  );
});

await t.test('denials stay denials without a webhook, and become warnings in the mode audit', async (t) => {
  const object = deployment('w', { nodeSelector: { [OS]: 'linux' } });
  const under = (mode) => verdicts(judge(object, { state, config: { mode }, caller: 'check' }));
  t.strictSame([under('no-webhook'), under('audit')], [['deny pod-os-conflict'], ['warn pod-os-conflict']]);
});
