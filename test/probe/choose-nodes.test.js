import t from 'tap';
import { parseConfig } from '#dist/index.js';
import { planProbe } from '#dist/probe/probe.js';
import { OS, node, runtimeClass } from '../support/objects.js';

await t.test('a node pool is neither tried nor counted as left out', async (t) => {
  const objects = { RuntimeClass: [runtimeClass('gvisor', 'runsc')], Node: [node('n')] };
  const client = { list: (kind) => [{ items: objects[kind] }] };
  const nodePools = [{ name: 'spare', labels: { [OS]: 'linux', 'kubernetes.io/arch': 'arm64' } }];
  const { pairs, notes } = await planProbe(client, [], { allNodes: true }, parseConfig({ nodePools }));
  t.strictSame([pairs.map(({ node }) => node.name), notes], [['n'], []]);
});
