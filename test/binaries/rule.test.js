import t from 'tap';
import { programKey } from '#dist/images/programs/facts.js';
import { startOf } from '#dist/images/programs/start.js';
import { decide } from '#dist/index.js';
import { readPod } from '#dist/kube/pod.js';
import { wantedReadings } from '#dist/policy/wanted-programs.js';
import { indexOf, manifestOf } from '../support/facts.js';
import { contextOf, verdicts } from '../support/judge.js';
import { ARCH, OS, node, pod } from '../support/objects.js';

const IMAGE = 'registry.example.com/app:1';
const MISMATCH = 'warn image-binary-mismatch';
const nodes = (...architectures) => architectures.map((name) => node(name, 'linux', { labels: { [ARCH]: name } }));
const notOn = (architecture) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: ARCH, operator: 'NotIn', values: [architecture] }] }],
    },
  },
});

/** `holds` maps each variant's architecture to its program's. A `?` marks a program that is a script's argument. */
function setUp({ holds, isSingle, state = [], spec, config }) {
  const platforms = Object.keys(holds).map((architecture) => `linux/${architecture}`);
  const facts = (isSingle ? manifestOf : indexOf)(...platforms);
  const variants = facts.variants.map((variant) => ({ ...variant, digest: variant.architecture }));
  const programs = variants.map((variant) => {
    const [architecture, mark] = holds[variant.architecture].split(/(\?)/);
    const program = { path: '/app', architecture, isAssumed: mark === '?' };
    return [programKey(variant, startOf({})), { programs: [program] }];
  });
  const images = { [IMAGE]: { ...facts, variants } };
  return {
    object: pod('p', undefined, spec),
    context: contextOf({ state, config, images, programs: new Map(programs) }),
  };
}

const LIAR = { amd64: 'amd64', arm64: 'amd64' };
const MISLABELLED = { holds: { amd64: 'arm64' }, isSingle: true };
const DENY = { pods: { scope: 'all' }, rules: { 'image-binary-mismatch': 'deny' } };
// prettier-ignore
const CASES = [
  { name: 'programs that suit their variants', holds: { amd64: 'amd64', arm64: 'arm64' }, state: nodes('amd64', 'arm64'), reads: ['amd64', 'arm64'] },
  { name: 'an amd64 program in the arm64 variant', holds: LIAR, state: nodes('amd64', 'arm64'), found: [MISMATCH],
    says: `"${IMAGE}" is published for linux/arm64, but its "/app" is built for amd64, so it fails with "exec format error" on arm64 nodes. Build that file for arm64` },
  { name: 'no node pulls that variant', holds: LIAR, state: nodes('amd64'), reads: ['amd64'] },
  { name: 'the pod selects other nodes', holds: LIAR, state: nodes('amd64', 'arm64'), spec: { nodeSelector: { [ARCH]: 'amd64' } }, reads: ['amd64'] },
  { name: 'a node pool would pull it', holds: LIAR, state: nodes('amd64'), config: { nodePools: [{ name: 'arm', labels: { [OS]: 'linux', [ARCH]: 'arm64' } }] }, found: [MISMATCH] },
  { name: 'no nodes are known', holds: { ...LIAR, s390x: 'amd64' }, found: [MISMATCH, MISMATCH] },
  { name: 'no nodes are known, and the pod rules it out', holds: LIAR, spec: { affinity: notOn('arm64') }, reads: ['amd64'] },
  { name: 'a pod for Windows', holds: LIAR, spec: { nodeSelector: { [OS]: 'windows' } }, reads: [], found: ['warn image-platform'] },
  { name: 'an image that is never pulled', holds: LIAR, spec: { containers: [{ name: 'a', image: IMAGE, imagePullPolicy: 'Never' }] }, reads: [] },
  { name: 'two containers with one fault', holds: LIAR, spec: { initContainers: [{ name: 'a', image: IMAGE }] }, found: [MISMATCH] },
  { name: '32-bit programs of the same family', holds: { amd64: '386', arm64: 'arm' }, state: nodes('amd64', 'arm64') },
  { name: 'a 64-bit program on a 32-bit node', holds: { arm: 'arm64' }, state: nodes('arm'), found: [MISMATCH] },
  { name: 'a 32-bit program of another family', holds: { arm64: '386' }, state: nodes('arm64'), found: [MISMATCH] },
  { name: 'a wrong manifest', ...MISLABELLED, state: nodes('arm64'), found: [MISMATCH],
    says: `"${IMAGE}" is published for linux/amd64, but its "/app" is built for arm64, which the pod's nodes run. The manifest is what is wrong, so publish the image for linux/arm64` },
  { name: 'a wrong index of one entry', holds: { amd64: 'arm64' }, state: nodes('arm64'), found: [MISMATCH] },
  { name: 'a wrong manifest, and nodes of both kinds', ...MISLABELLED, state: nodes('amd64', 'arm64'), found: [MISMATCH],
    says: `"${IMAGE}" is published for linux/amd64, but its "/app" is built for arm64, so it fails with "exec format error" on amd64 nodes. Build that file for amd64, or publish the image for linux/arm64` },
  { name: 'a right manifest for other nodes', holds: { amd64: 'amd64' }, isSingle: true, state: nodes('arm64'), found: ['warn image-platform'] },
  { name: 'a wrong manifest with the rule off', ...MISLABELLED, state: nodes('arm64'), config: { rules: { 'image-binary-mismatch': 'off' } }, found: ['warn image-platform'] },
  { name: 'a wrong manifest that the webhook denies', ...MISLABELLED, state: nodes('arm64'), config: { pods: { scope: 'all' }, rules: { 'image-platform': 'deny' } }, found: [MISMATCH, 'deny image-platform'] },
  { name: 'set to deny', holds: LIAR, config: DENY, found: ['deny image-binary-mismatch'] },
  { name: "set to deny, for a script's argument", holds: { arm64: 'amd64?' }, config: DENY, found: [MISMATCH] },
];

for (const { name, found = [], says, reads, ...setting } of CASES) {
  const { object, context } = setUp(setting);
  const decision = decide({ object }, context);
  t.strictSame(verdicts(decision), found, name);
  if (says) t.equal(decision.findings[0].message, says, `${name}: the message`);
  const wanted = wantedReadings(readPod('Pod', object), undefined, context).map(({ variant }) => variant.digest);
  if (reads) t.strictSame([...new Set(wanted)], reads, `${name}: the variants to read`);
  const without = decide({ object }, { ...context, programs: undefined });
  t.strictSame(decision.patch, without.patch, `${name}: programs do not move the placement`);
}
