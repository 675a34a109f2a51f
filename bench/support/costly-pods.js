// Legal pods that are costly to judge, each within the limits on a request's body.
import { BUILD, affinity, pod } from '../../test/support/objects.js';
import { CLASS, times } from './samples.js';

const PER_NODE = 'example.com/instance-id';
const SHARED = [
  'topology.kubernetes.io/zone',
  'topology.kubernetes.io/region',
  'node.kubernetes.io/instance-type',
  'example.com/pool',
  'example.com/generation',
  'kubernetes.io/arch',
];
const costly = (spec) => pod('costly', CLASS.metadata.name, spec);
const names = (count) => times(count, (index) => `n${index}`);
const builds = (count) => times(count, (index) => `10.0.${index + 1}`);

/** The costliest pod that we know. Two rules read each of its values. */
export const LIST_OF_BUILDS = costly({
  affinity: affinity([[BUILD, 'In', ...builds(48_000)], ...builds(6000).map((build) => [BUILD, 'NotIn', build])]),
});

/** The pods by which version 0.1.0 was measured, and for which the target is set. */
export const COSTLY_PODS = [
  costly({
    nodeSelector: Object.fromEntries(names(25_000).map((key) => [key, 'v'])),
    affinity: affinity([['kubernetes.io/hostname', 'Gt', '0']]),
  }),
  costly({
    affinity: affinity([[PER_NODE, 'NotIn', ...names(48_000)], ...names(6000).map((key) => [key, 'DoesNotExist'])]),
  }),
  costly({ affinity: affinity(...names(5000).map((value) => [[PER_NODE, 'In', value]])) }),
  costly({ tolerations: names(12_000).map((key) => ({ key, operator: 'Exists' })) }),
  costly({ containers: names(12_000).map((name) => ({ name, image: `registry.example.com/${name}:ltsc2019` })) }),
  // Each of these reads a label that differs on every node, and its own mix of the other labels.
  ...times(60, (mix) =>
    costly({
      affinity: affinity([PER_NODE, ...SHARED.filter((_, bit) => mix & (1 << bit))].map((key) => [key, 'Exists'])),
    }),
  ),
];
