import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { NodeIndex } from '#dist/kube/node-index.js';
import { readNode } from '#dist/kube/node.js';
import { readPod } from '#dist/kube/pod.js';
import { parseQuantity } from '#dist/kube/quantity.js';
import { fits } from '#dist/kube/scheduling.js';
import { affinity, node, pod } from '../support/objects.js';
import { holds } from '../support/property.js';

const HOSTNAME = 'kubernetes.io/hostname';
const schedulingOf = (spec) => readPod('Pod', pod('p', 'c', spec)).scheduling;

const name = fc.constantFrom('a', 'b', 'c', 'd');
const value = fc.constantFrom('1', '2', 'a', 'b');
const labels = fc.record({ zone: value, [HOSTNAME]: value }, { requiredKeys: [] });
const requirement = fc.tuple(
  fc.constantFrom('zone', HOSTNAME),
  fc.constantFrom('In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt'),
  value,
);
const step = fc.oneof(
  fc.record({ set: fc.tuple(name, fc.constantFrom('linux', 2022), fc.record({ labels })) }),
  fc.record({ remove: name }),
  fc.record({ ask: fc.tuple(labels, fc.array(requirement, { minLength: 1, maxLength: 2 })) }),
);

holds(
  t,
  'asking groups gives what asking each node gives',
  fc.array(step, { minLength: 10, maxLength: 30 }),
  (steps) => {
    const index = new NodeIndex();
    const all = new Map();
    for (const { set, remove, ask } of steps) {
      for (const store of [index, all]) {
        if (set) store.set(set[0], readNode(node(...set)));
        if (remove) store.delete(remove);
      }
      if (!ask) continue;
      const scheduling = schedulingOf({ nodeSelector: ask[0], affinity: affinity(ask[1]) });
      const grouped = index.groups(scheduling).filter(({ sample }) => fits(scheduling, sample));
      const names = (nodes) => nodes.map((each) => each.name).sort();
      assert.deepEqual(
        names(grouped.flatMap((group) => [...group.members()])),
        names([...all.values()].filter((each) => fits(scheduling, each))),
      );
      for (const group of grouped) assert.equal(group.size, [...group.members()].length);
    }
  },
);

await t.test('hostnames do not make every node a group', async (t) => {
  const index = new NodeIndex();
  for (let n = 0; n < 1000; n++) index.set(`n${n}`, readNode(node(`n${n}`, n % 2 ? 'linux' : 2022)));
  t.equal(index.groups(schedulingOf({})).length, 2);
  t.equal(index.groups(schedulingOf({ nodeSelector: { [HOSTNAME]: 'n7' } })).length, 3);
});

await t.test('quantities', async (t) => {
  const table = {
    '16Gi': 2 ** 34,
    '1.5k': 1500,
    '12e3': 12000,
    '1E': 1e18,
    500: 500,
    '16GB': undefined,
    '-1': undefined,
  };
  for (const [text, number] of Object.entries(table)) t.equal(parseQuantity(text), number, text);
});
