// Promise 1 over a sequence of changes to the cluster, for pods with and without a class and for their images.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import t from 'tap';
import { parseConfig } from '#dist/index.js';
import { mutate, validate } from '#dist/policy/decide.js';
import { indexOf, schedulable } from '../support/facts.js';
import { contextOf, patched } from '../support/judge.js';
import { ARCH, OS, PROCESS, affinity, node, pod, runtimeClass } from '../support/objects.js';
import { holds } from '../support/property.js';

const TAINT = { key: 'startup', effect: 'NoSchedule' };
const config = parseConfig({ pods: { scope: 'all' } });

/** Written out here rather than imported: the kinds of node that run each kind of image. */
const HOSTS = { 'linux/amd64': ['amd64'], 'linux/arm64': ['arm64'], 2019: [2019], 2022: [2022, 2025], 2025: [2025] };

const sometimes = fc.integer({ min: 0, max: 3 }).map((n) => n === 0);
const state = fc.record({ cordoned: sometimes, tainted: sometimes, zone: fc.constantFrom('a', 'b') });
const kind = fc.constantFrom('amd64', 'arm64', 2019, 2022, 2022, 2025);

function nodeOf(kind, { cordoned, tainted, zone }, index) {
  const isLinux = typeof kind === 'string';
  const labels = { zone, [ARCH]: isLinux ? kind : 'amd64' };
  return {
    platform: kind,
    ...node(`n${index}`, isLinux ? 'linux' : kind, { labels, cordoned, taints: tainted ? [TAINT] : undefined }),
  };
}

/** `kinds` are the known nodes. Each entry of `history` gives them new cordons, taints and zones. */
const worlds = fc
  .record({
    kinds: fc.array(kind, { minLength: 1, maxLength: 5, size: 'max' }),
    history: fc.array(fc.array(state, { minLength: 5, maxLength: 5 }), { minLength: 2, maxLength: 4 }),
    platforms: fc.array(fc.subarray(Object.keys(HOSTS), { minLength: 1 }), { minLength: 1, maxLength: 2 }),
    release: fc.constantFrom(2019, 2022, 2022, 2022, 2025),
    toldBy: fc.constantFrom('manifest', 'manifest', 'tag', 'class', 'class name', 'class and manifest'),
    isGated: sometimes,
    spec: fc.constantFrom(
      {},
      {},
      { nodeSelector: { zone: 'a' } },
      { tolerations: [TAINT] },
      { affinity: affinity([['zone', 'In', 'a']], [], [[OS, 'In', 'windows']]) },
    ),
  })
  .map(({ kinds, history, platforms: drawn, release, toldBy, isGated, spec }) => {
    const platforms = toldBy === 'manifest' ? drawn : [[release]];
    const ofClass = toldBy.startsWith('class')
      ? runtimeClass(`windows-${release}`, PROCESS, { build: toldBy === 'class name' ? undefined : `ltsc${release}` })
      : undefined;
    const containers = platforms.map((_, index) => ({
      name: 'c',
      image: `i${index}${toldBy === 'tag' ? `:ltsc${release}` : ''}`,
    }));
    const images = toldBy.includes('manifest')
      ? Object.fromEntries(platforms.map((each, index) => [`i${index}`, indexOf(...each)]))
      : undefined;
    const clusters = history.map((states) => kinds.map((each, index) => nodeOf(each, states[index], index)));
    const contextAt = (nodes) => ({ ...contextOf({ state: [ofClass ?? {}, ...nodes], images }), config });
    const object = pod('p', ofClass?.metadata.name, {
      ...spec,
      containers,
      schedulingGates: isGated ? [{ name: 'queue' }] : undefined,
    });
    const context = contextAt(clusters[0]);
    const after = patched(object, mutate({ object }, context).patch);
    const canRun = (each) =>
      platforms.every((variants) => variants.some((platform) => HOSTS[platform].includes(each.platform)));
    return { clusters, object, after, context, contextAt, canRun, toldBy, isGated, platforms };
  });

function assertKeepsNodes({ object, after, canRun }, nodes) {
  for (const each of nodes.filter(canRun))
    assert.equal(schedulable(after, each), schedulable(object, each), JSON.stringify({ each, after }));
}

holds(
  t,
  'a pod keeps every known node that can run it, whatever happens to cordons, taints and labels',
  worlds,
  (world) => {
    assertKeepsNodes(world, world.clusters.flat());
    assert.ok(validate({ object: world.after }, world.context).allowed);
  },
);

holds(t, 'a gated pod also keeps the nodes that come later', fc.tuple(worlds, kind, state), ([world, later, its]) => {
  if (world.isGated) assertKeepsNodes(world, [nodeOf(later, its, 9)]);
});

holds(t, 'a copy made later is placed as a new pod would be', fc.tuple(worlds, kind, state), ([world, later, its]) => {
  const context = world.contextAt([...world.clusters.at(-1).slice(1), nodeOf(later, its, 9)]);
  const placed = (object) => {
    const { nodeSelector = {}, affinity } = patched(object, mutate({ object }, context).patch).spec;
    return { nodeSelector, affinity };
  };
  assert.deepEqual(placed(world.after), placed(world.object));
});

holds(
  t,
  'the patch only narrows, a second pass is empty, and the pod can be applied again',
  worlds,
  ({ object, after, clusters, context }) => {
    for (const each of clusters.flat()) assert.ok(!schedulable(after, each) || schedulable(object, each));
    assert.deepEqual(mutate({ object: after }, context).patch, []);
    const again = { ...object, metadata: after.metadata };
    assert.deepEqual(patched(again, mutate({ object: again, oldObject: after }, context).patch), after);
  },
);

holds(
  t,
  'a pod whose manifests were read reaches a node that cannot run it only with a warning',
  worlds,
  ({ after, clusters, context, canRun, toldBy }) => {
    if (!toldBy.includes('manifest') || clusters[0].every((each) => canRun(each) || !schedulable(after, each))) return;
    assert.ok(validate({ object: after }, context).findings.some(({ rule }) => rule === 'image-platform'));
  },
);

holds(
  t,
  'a pod with a node that can run it reaches no other, and one that reaches no other is untouched',
  worlds,
  ({ object, after, clusters: [nodes], canRun, toldBy, isGated, platforms }) => {
    // One requirement for each label cannot say "arm64 on Linux, but amd64 on Windows".
    const isCrossed = platforms.some(
      (variants) => variants.includes('linux/arm64') && !variants.includes('linux/amd64') && variants.length > 1,
    );
    if (toldBy !== 'manifest' || isCrossed) return;
    const reached = (subject) =>
      nodes
        .map((each) => ({ ...each, spec: { ...each.spec, unschedulable: false } }))
        .filter((each) => schedulable(subject, each));
    if (reached(object).some(canRun)) assert.ok(reached(after).every(canRun), JSON.stringify(after));
    if (!isGated && reached(object).every(canRun)) assert.deepEqual(after, object);
  },
);
