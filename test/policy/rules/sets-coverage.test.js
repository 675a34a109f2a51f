// The rule pod-needs-registry.
import t from 'tap';
import { pinnedTagsOf } from '#dist/gather/sets/pinned-tags.js';
import { parseManifests } from '#dist/manifests/read.js';
import { validate } from '#dist/policy/decide.js';
import { contextOf } from '../../support/judge.js';
import { DIGEST, OS, imageSet, node, pod, pool, runtimeClass, workload } from '../../support/objects.js';
import { setText } from '../../support/payload.js';
import { testRules } from '../../support/rule-table.js';

const NAME = 'quay.io/a/b';
const OTHER_DIGEST = `sha256:${'e'.repeat(64)}`;
const [PINNED, OTHER] = [DIGEST, OTHER_DIGEST].map((digest) => `${NAME}@${digest}`);
const role = (name) => ({ [`node-role.kubernetes.io/${name}`]: '' });
const nodeIn = (...roles) => node(roles.join('-'), 'linux', { labels: Object.assign({}, ...roles.map(role)) });
const CLUSTER = [
  ...['master', 'worker', 'infra'].map((name) => pool(name)),
  nodeIn('worker'),
  nodeIn('worker', 'infra'),
];
const ON = { rules: { 'pod-needs-registry': 'warn' } };

/** A cluster with one set for the workers. Each entry is as its line in the set's file has it. */
function pinning(entries, more = [], cluster = CLUSTER) {
  const { manifests } = parseManifests(setText(entries), 'set.yaml');
  return { config: ON, state: [...cluster, manifests[0].object, ...more], pinnedTags: pinnedTagsOf(manifests) };
}

const running = (image, { imagePullPolicy, ...spec } = {}) =>
  pod('p', undefined, { containers: [{ name: 'c', image, ...(imagePullPolicy && { imagePullPolicy }) }], ...spec });
const edit = (op, key, value) => ({ op, path: `/spec/containers/0/${key}`, value });
const withVolume = (image) =>
  running(PINNED, {
    volumes: [
      { name: 'tmp', emptyDir: {} },
      { name: 'model', image },
    ],
  });
const KARPENTER = { nodePools: [{ name: 'spare', labels: { [OS]: 'linux', 'kubernetes.io/arch': 'amd64' } }] };

// prettier-ignore
await testRules(t, {
  'pod-needs-registry': [
    { name: 'a pinned digest', object: running(PINNED), setting: pinning([PINNED]) },
    { name: 'a tag beside that digest', object: running(`${NAME}:1@${DIGEST}`), setting: pinning([PINNED]) },
    { name: 'off by default', object: running(OTHER), setting: { ...pinning([PINNED]), config: undefined } },
    { name: 'another digest', object: running(OTHER), setting: pinning([PINNED]), action: 'warn', message: 'is in no set that the pools infra, worker take', edits: [] },
    { name: 'the digest in another repository', object: running(`quay.io/a/c@${DIGEST}`), setting: pinning([PINNED]), action: 'warn', message: 'is in no set' },
    { name: 'a master does not pull it', object: running(PINNED), setting: pinning([PINNED], [nodeIn('master')]), action: 'warn', message: 'that the pool master takes' },
    { name: 'the master has a set of its own', object: running(PINNED), setting: pinning([PINNED], [nodeIn('master'), imageSet('m', [PINNED], 'master')]) },
    { name: 'the pod selects the workers', object: running(PINNED, { nodeSelector: role('worker') }), setting: pinning([PINNED], [nodeIn('master')]) },
    { name: 'a node in no pool', object: running(PINNED), setting: pinning([PINNED], [nodeIn('edge')]), action: 'warn', message: 'is in no set that its nodes pull' },
    { name: 'a node pool pulls no set, and does not count', object: running(PINNED), setting: { ...pinning([PINNED]), config: { ...ON, ...KARPENTER } } },
    { name: 'without nodes, any set counts', object: running(PINNED), setting: pinning([PINNED], [], []) },
    { name: 'without nodes, an image in no set', object: running(OTHER), setting: pinning([PINNED], [], []), action: 'warn', message: 'is in no set' },
    { name: 'no set is known', object: running(PINNED), setting: { config: ON }, action: 'warn', message: 'Give the sets as files, or with --cluster' },
    { name: 'Windows', object: pod('p', 'w'), setting: pinning([PINNED], [node('win', 2022), runtimeClass('w', 'runhcs-wcow-process', { build: '2022' })]), action: 'warn', message: 'the pod runs on Windows' },

    { name: 'a tag that no set records', object: running(`${NAME}:2`), setting: pinning([`${PINNED} # 1`]), action: 'warn', message: 'is named by a tag', edits: [] },
    { name: 'a recorded tag', object: running(`${NAME}:1`), setting: pinning([`${PINNED} # stable, 1`]), action: 'warn', message: `Set image to "${NAME}:1@${DIGEST}"`, edits: [edit('replace', 'image', `${NAME}:1@${DIGEST}`)] },
    { name: 'a short name, whose policy is Always by default', object: running('nginx'), setting: pinning([`docker.io/library/nginx@${DIGEST} # latest`]), action: 'warn', message: 'and imagePullPolicy to "IfNotPresent"', edits: [edit('replace', 'image', `docker.io/library/nginx:latest@${DIGEST}`), edit('add', 'imagePullPolicy', 'IfNotPresent')] },
    { name: 'a template', object: workload('Deployment', 'web', undefined, { image: `${NAME}:1` }), setting: pinning([`${PINNED} # 1`]), action: 'warn', message: 'Set image', edits: [{ op: 'replace', path: '/spec/template/spec/containers/0/image', value: `${NAME}:1@${DIGEST}` }] },
    { name: 'a tag that is recorded twice', object: running(`${NAME}:1`), setting: pinning([`${PINNED} # 1`, `${OTHER} # 1`]), action: 'warn', message: 'several', edits: [] },
    { name: 'a tag that is recorded for one platform', object: running(`${NAME}:1`), setting: pinning([`${PINNED} # 1 for linux/arm64`]), action: 'warn', message: 'is named by a tag', edits: [] },
    { name: 'a recorded tag that some nodes do not pull', object: running(`${NAME}:1`), setting: pinning([`${PINNED} # 1`], [nodeIn('master')]), action: 'warn', message: 'Pin it for', edits: [] },
    { name: 'the tag has moved', object: running(`${NAME}:1@${OTHER_DIGEST}`), setting: pinning([`${PINNED} # 1`]), action: 'warn', message: `"${NAME}:1@${DIGEST}", or pin this digest`, edits: [] },

    { name: 'Always', object: running(PINNED, { imagePullPolicy: 'Always' }), setting: pinning([PINNED]), action: 'warn', message: 'spec.containers[0].imagePullPolicy: ', edits: [edit('replace', 'imagePullPolicy', 'IfNotPresent')] },
    { name: 'latest beside a digest', object: running(`${NAME}:latest@${DIGEST}`), setting: pinning([PINNED]), action: 'warn', message: 'has the pull policy Always', edits: [edit('add', 'imagePullPolicy', 'IfNotPresent')] },
    { name: 'an image volume', object: withVolume({ reference: OTHER }), setting: pinning([PINNED]), action: 'warn', message: 'spec.volumes[1].image.reference: ' },
    { name: "an image volume's policy", object: withVolume({ reference: PINNED, pullPolicy: 'Always' }), setting: pinning([PINNED]), action: 'warn', message: 'Set pullPolicy', edits: [{ op: 'replace', path: '/spec/volumes/1/image/pullPolicy', value: 'IfNotPresent' }] },
  ],
});

await t.test('the webhook does not run it', async (t) => {
  const context = contextOf({ ...pinning([PINNED]), config: { ...ON, pods: { scope: 'all' } } });
  t.strictSame(validate({ object: running(OTHER) }, context).findings, []);
});
