// What the rules find in an example of docs/rules.
import { join } from 'node:path';
import { unreadKind } from '#dist/check/unread.js';
import { programKey } from '#dist/images/programs/facts.js';
import { startOf } from '#dist/images/programs/start.js';
import { decide, fieldOf } from '#dist/index.js';
import { kindOf } from '#dist/kube/object.js';
import { readState } from '#dist/manifests/read.js';
import { decideFailure, decidePulls, validate } from '#dist/policy/decide.js';
import { applyRules } from '#dist/policy/rule.js';
import { unreadRules } from '#dist/policy/rules/manifests/index.js';
import { pullReportsOf, pullSubject } from '#dist/policy/subjects/set-pulls.js';
import { unreadPodsOf } from '#dist/report/unread.js';
import { contextOf } from './judge.js';
import { ROOT } from './process.js';

const cluster = (await readState([join(ROOT, 'examples/cluster')])).map(({ object }) => object);

const holding = (os, osVersion, size) => ({
  found: true,
  variants: [{ os, architecture: 'amd64', osVersion, layers: [{ digest: 'layer', size }] }],
});
const WORKER = { digest: 'worker', os: 'linux', architecture: 'amd64' };
const programs = new Map([
  [programKey(WORKER, startOf({})), { programs: [{ path: '/worker', architecture: 'arm64' }] }],
]);
/** What the page says that its registry holds. */
const images = {
  'registry.example.com/shop/legacy:v3': holding('windows', '10.0.17763.6', 1),
  [`registry.example.com/shop/api@sha256:${'0'.repeat(64)}`]: { found: false },
  [`registry.example.com/shop/model@sha256:${'f3'.repeat(32)}`]: holding('linux', undefined, 50 * 2 ** 30),
  [`registry.example.com/shop/api@sha256:${'5c'.repeat(32)}`]: {
    ...holding('linux', undefined, 1),
    mediaType: 'application/vnd.oci.image.manifest.v1+json',
  },
  'registry.example.com/shop/worker:1': { found: true, variants: [WORKER] },
  'registry.example.com/shop/proxy:2': {
    found: true,
    variants: [...holding('windows').variants, ...holding('windows').variants],
  },
};

/** The rules that `decide` does not run. */
const OTHER_WAYS = {
  'pod-unpatched': (object, context) => validate({ object }, context).findings,
  'pod-failing': (object, context) => decideFailure({ object }, [], context).findings,
  'set-failed': (object, context, objects) =>
    decidePulls(pullSubject(object, pullReportsOf(objects), context.view), context).findings,
  'workload-unread': (object, context) =>
    kindOf(object, context.config)
      ? undefined
      : applyRules(unreadRules, { parts: [unreadKind(object, unreadPodsOf(object))], classes: [] }, context),
};

/** The last object is the one under review, as `check --cluster` or `audit` would see it. */
export async function findingsOf({ objects, config }, rule) {
  const object = objects.at(-1);
  const oldObject = cluster.find(
    ({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name,
  );
  const caller = object.metadata.uid ? 'audit' : 'check';
  const context = contextOf({
    state: [...cluster, ...objects],
    config,
    images,
    programs,
    caller,
    classesFrom: 'cluster',
    kubernetesVersion: 'v1.34.3',
  });
  const findings =
    (await OTHER_WAYS[rule]?.(object, context, objects)) ?? decide({ object, oldObject }, context).findings;
  return findings.map(
    (finding) => `${finding.action} ${fieldOf(finding.path)}: ${finding.message} (runtimefit/${finding.rule})`,
  );
}
