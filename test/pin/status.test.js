// What `explain` and `audit` make of the nodes' reports about a set.
import t from 'tap';
import { pinningStatusText } from '#dist/cli/explain/set-text.js';
import { pinningStatusOf } from '#dist/explain/set-status.js';
import { contextOf, judge } from '../support/judge.js';
import { DIGEST, ROLE, imageSet, node, pool } from '../support/objects.js';
import { configNode } from '../support/payload.js';

const [API, DB] = ['api', 'db'].map((name) => `quay.io/shop/${name}@${DIGEST}`);
const stored = (set) => ({ ...set, metadata: { ...set.metadata, generation: 2 } });
const SET = stored(imageSet('edge', [`quay.io/shop/web@${DIGEST}`, API]));
const worker = (name, role = 'worker') =>
  node(name, 'linux', { labels: { 'node-role.kubernetes.io/worker': '', [`node-role.kubernetes.io/${role}`]: '' } });
const failed = (error, generation = 2) => ({
  desiredGeneration: generation,
  lastFailedGeneration: generation,
  lastFailedGenerationError: error,
});
const PULLED = { desiredGeneration: 2, currentGeneration: 2 };
const MISSING = `failed to pull image "${API}" (5 tries): manifest unknown`;
const explain = (object, state, config) => pinningStatusOf(object.kind, object, state, contextOf({ state, config }));

await t.test("a node's state, and what is reported about it", async (t) => {
  const timeOut = 'requeue: prefetching images incomplete after timeout: 5m0s';
  // prettier-ignore
  for (const { name, progress, degraded, state, finding, note } of [
    { name: 'this generation is pulled', progress: PULLED, degraded: false, state: 'pulled' },
    { name: 'pulled after a failure', progress: { ...failed(MISSING), ...PULLED }, degraded: false, state: 'pulled' },
    { name: 'pulled while another set fails', progress: PULLED, degraded: true, state: 'pulled' },
    { name: 'only the last generation is pulled', progress: { desiredGeneration: 1, currentGeneration: 1 }, degraded: false, state: 'pulling' },
    { name: 'only the last generation failed', progress: failed(MISSING, 1), degraded: true, state: 'pulling' },
    { name: 'a time-out', progress: failed(timeOut), degraded: true, state: 'retrying', note: 'is being pulled again on w1' },
    { name: 'an attempt after an erased error', progress: { desiredGeneration: 2 }, degraded: true, state: 'retrying', note: 'is being pulled again' },
    { name: 'no entry', degraded: false, state: 'unreported', note: 'no MachineConfigNode says whether the set "edge" is on w1' },
    { name: 'a missing image', progress: failed(MISSING), degraded: true, state: 'failed', finding: { field: 'spec.pinnedImages[1].name', message: /^1 node \(w1\) failed.*Push the image/ } },
    { name: 'a full disk', progress: failed('storage available is less than minimum required'), degraded: true, state: 'failed', finding: { field: 'spec.pinnedImages', message: 'enlarge the disks' } },
    { name: "another set's image", progress: failed(`failed to pull image "${DB}"`), degraded: true, state: 'failed', finding: { message: 'in the set "data"' } },
    { name: 'v1alpha1', progress: { desiredGeneration: 2, lastFailedGeneration: 2, lastFailedGenerationErrors: ['unauthorized'] }, degraded: true, state: 'failed', finding: { message: 'pull secret' } },
  ]) {
    const report = configNode('w1', progress ? { edge: progress } : {}, { degraded });
    const status = explain(SET, [SET, imageSet('data', [DB]), pool('worker'), worker('w1'), report]);
    t.equal(status.sets[0].nodes[0].state, state, name);
    t.strictSame([status.findings.length, status.notes.length], [finding ? 1 : 0, note ? 1 : 0], `${name}: counts`);
    if (finding) t.match(status.findings[0], { rule: 'set-failed', action: 'warn', ...finding }, `${name}: the finding`);
    if (note) t.match(status.notes[0], note, `${name}: the note`);
  }
});

await t.test('a set and a pool as text', async (t) => {
  const counts = [{ poolSynchronizerType: 'PinnedImageSets', machineCount: 3, updatedMachineCount: 1 }];
  const workers = { ...pool('worker'), status: { poolSynchronizersStatus: counts } };
  const infra = pool('infra');
  infra.spec.machineConfigSelector = { matchExpressions: [{ key: ROLE, operator: 'In', values: ['worker', 'infra'] }] };
  const state = [
    SET,
    workers,
    infra,
    worker('w1'),
    worker('w2'),
    worker('w3'),
    worker('i1', 'infra'),
    worker('m1', 'master'),
  ];
  const error = 'no space left\u001b[2J';
  state.push(configNode('w1', { edge: PULLED }), configNode('i1', { edge: { desiredGeneration: 2 } }));
  state.push(configNode('w2', { edge: failed(error) }), configNode('w3', { edge: failed(error) }));
  t.strictSame(pinningStatusText(explain(SET, state)).slice(0, -1), [
    'PinnedImageSet edge',
    '',
    'The pool worker has 4 nodes: i1, w1, w2, w3',
    '  Its status says that 1 of 3 have pulled all their sets.',
    'The pool infra has 1 node: i1',
    '',
    'The set edge has 2 images, and 1 of 4 nodes has pulled it.',
    '  Pulled: w1',
    '  Still pulling: i1',
    '  Failed: w2, w3',
    '    no space left\\u001b[2J',
    '',
  ]);
  t.match(explain(infra, state), { sets: [{ name: 'edge', nodes: { length: 1 } }], findings: { length: 0 } });
  t.match(explain(workers, state).findings, [{ kind: 'PinnedImageSet', name: 'edge', message: '2 nodes (w2, w3)' }]);
  t.strictSame(explain(SET, state, { rules: { 'set-failed': 'off' } }).findings, []);
  t.strictSame(judge(SET, { state, old: SET }).findings, [], 'the webhook does not report it');
});

await t.test("a pool's condition counts where no node accounts for it", async (t) => {
  const conditions = [{ type: 'PinnedImageSetsDegraded', status: 'True', message: 'Failed to populate' }];
  const state = [SET, { ...pool('worker'), status: { conditions } }, worker('w1')];
  t.match(explain(SET, state).findings, [{ rule: 'set-failed', message: 'the pool "worker" reports a failure' }]);
  t.strictSame(explain(SET, [...state, configNode('w1', { edge: PULLED })]).findings, []);
});

await t.test('without Nodes and pools, the MachineConfigNodes still speak', async (t) => {
  t.match(explain(SET, [SET, configNode('w1', { edge: failed(MISSING) })]), {
    findings: [{ rule: 'set-failed' }],
    notes: ['no MachineConfigPools or Nodes are known'],
  });
});
