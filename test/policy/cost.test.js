// One pod must not stop the webhook. These tests count work, and the benchmark measures time.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { decide, parseConfig } from '#dist/index.js';
import { STEPS_PER_DECISION } from '#dist/kube/budget.js';
import { mutate, validate } from '#dist/policy/decide.js';
import { contextOf, verdicts } from '../support/judge.js';
import { BUILD, OS, PROCESS, node, pod, runtimeClass } from '../support/objects.js';
import { holds } from '../support/property.js';
import { numbered } from '../support/rule-table.js';

const HOSTNAME = 'kubernetes.io/hostname';
const requiring = (nodeSelectorTerms) => ({
  nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
});
const perNode = { key: 'serial', operator: 'Exists' };
const nodes = numbered(1000, (n) =>
  node(`n${n}`, [2019, 2022, 'linux'][n % 3], {
    labels: { serial: `${n}` },
    taints: n % 2 ? [{ key: 'k', value: 'v', effect: 'NoSchedule' }] : undefined,
  }),
);
const context = contextOf({ state: [runtimeClass('w', PROCESS, { build: '2022' }), ...nodes] });

/** Counts the look-ups in maps and sets and the calls of array callbacks, through which all our loops over a pod go. */
function countWork(action) {
  let count = 0;
  const restore = [];
  const wrap = (prototype, name, counting) => {
    const original = prototype[name];
    prototype[name] = counting(original);
    restore.push(() => (prototype[name] = original));
  };
  for (const [prototype, name] of [
    [Map.prototype, 'get'],
    [Map.prototype, 'set'],
    [Set.prototype, 'has'],
  ]) {
    wrap(
      prototype,
      name,
      (original) =>
        function (key, value) {
          count++;
          return original.call(this, key, value);
        },
    );
  }
  for (const name of ['some', 'every', 'filter', 'map', 'flatMap', 'find']) {
    wrap(
      Array.prototype,
      name,
      (original) =>
        function (callback) {
          return original.call(this, (item, index) => (count++, callback(item, index, this)));
        },
    );
  }
  try {
    return [action(), count];
  } finally {
    for (const undo of restore) undo();
  }
}

const size = (most) => fc.oneof(fc.constant(0), fc.nat(8), fc.nat(most));
const shapes = fc.record({
  keys: size(5000),
  terms: size(1500),
  expressions: size(1500),
  values: size(10_000),
  tolerations: size(3000),
  containers: size(1000),
  key: fc.constantFrom(BUILD, HOSTNAME, 'serial', undefined),
  operator: fc.constantFrom('In', 'NotIn', 'Gt'),
});

function podOf({ keys, terms, expressions, values, tolerations, containers, key, operator }) {
  const small = (n) => ({ key: key ?? `k${n}`, operator, values: [`${-n}`] });
  const first = [
    perNode,
    { key: key ?? 'a', operator: 'In', values: numbered(values, (n) => `n${n}`) },
    ...numbered(expressions, small),
  ];
  return pod('p', 'w', {
    nodeSelector: Object.fromEntries(numbered(keys, (n) => [`k${n}`, ''])),
    affinity: requiring([{ matchExpressions: first }, ...numbered(terms, (n) => ({ matchExpressions: [small(n)] }))]),
    tolerations: numbered(tolerations, (n) => ({ key: 'k', value: `${n}` })),
    containers: numbered(containers + 1, (n) => ({ name: 'c', image: `i${n}:ltsc2019` })),
  });
}

holds(
  t,
  "a decision's work is bounded by its budget and the pod's size",
  shapes,
  (shape) => {
    const object = podOf(shape);
    const items = shape.keys + shape.terms + shape.expressions + shape.values + shape.tolerations + shape.containers;
    const [, work] = countWork(() => decide({ object }, context));
    assert.ok(work <= 4 * STEPS_PER_DECISION + 60 * items, `${work} steps for ${items} items`);
  },
  0.04,
);

await t.test('large pods that are cheap to compare are judged', async (t) => {
  const selector = pod('p', 'w', {
    nodeSelector: Object.fromEntries(numbered(25_000, (n) => [`k${n}`, ''])),
    affinity: requiring([{ matchExpressions: [{ key: HOSTNAME, operator: 'Gt', values: ['0'] }] }]),
  });
  const values = numbered(48_000, (n) => `10.0.${n + 1}`);
  const term = pod('p', 'w', {
    affinity: requiring([
      {
        matchExpressions: [
          { key: BUILD, operator: 'In', values },
          ...numbered(6000, (n) => ({ key: BUILD, operator: 'NotIn', values: [`10.0.${n + 1}`] })),
        ],
      },
    ]),
  });
  for (const [name, object, expected] of [
    ['25,000 keys', selector, ['warn pod-no-nodes']],
    ['48,000 values', term, ['warn pod-build-conflict']],
  ]) {
    const [decision, work] = countWork(() => decide({ object }, context));
    t.strictSame(verdicts(decision), expected, name);
    t.ok(work < 2_000_000, `${name}: the work is linear`, { work });
  }
});

await t.test('past the budget', async (t) => {
  const metadata = { annotations: { 'runtimefit.dev/allow': 'not-judged' } };
  const object = pod('p', 'w', {
    metadata,
    nodeSelector: { [OS]: 'linux' },
    affinity: requiring(numbered(3000, () => ({ matchExpressions: [perNode] }))),
  });
  for (const step of [mutate, validate, decide]) {
    t.match(
      step({ object }, context),
      { allowed: true, notJudged: true, findings: [{ action: 'warn', message: /^was not judged/ }] },
      step.name,
    );
    t.strictSame(
      verdicts(step({ object }, { ...context, failurePolicy: 'Fail' })),
      ['deny not-judged'],
      `${step.name}, under Fail`,
    );
  }
  t.ok(
    validate({ object }, { ...context, failurePolicy: 'Fail', config: parseConfig({ mode: 'audit' }) }).allowed,
    'mode: audit denies nothing',
  );
});

await t.test('the index keeps no groups for a label that differs on every node', async (t) => {
  const groupsOf = (key) => context.view.nodes.groups({ nodeSelector: new Map([[key, '1']]), tolerations: [] });
  t.equal(groupsOf('serial').length, 1000);
  t.not(groupsOf('serial')[0], groupsOf('serial')[0], 'they are made for each request');
  t.equal(groupsOf('zone')[0], groupsOf('zone')[0], 'others are kept');
});
