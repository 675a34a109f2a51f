import t from 'tap';
import { DIGEST, ROLE, imageSet, node, pool } from '../../support/objects.js';
import { setOf, pinned, numbered, variant, found, WORKER, APP, testRules } from '../../support/rule-table.js';

const GIB = 2 ** 30;
const OTHER = `quay.io/a/other@${DIGEST}`;
const OCI = 'application/vnd.oci.image';
const AMD = variant('linux');
const ARM = { ...AMD, architecture: 'arm64' };
const sized = (digest, size) => found({ ...AMD, layers: [{ digest, size }] });
const roleLabels = (roles) => Object.fromEntries(roles.map((role) => [`node-role.kubernetes.io/${role}`, '']));
const nodeIn = (...roles) => node(roles.join('-'), 'linux', { labels: roleLabels(roles), disk: '20Gi' });
const ARM_WORKER = node('arm', 'linux', { labels: { ...roleLabels(['worker']), 'kubernetes.io/arch': 'arm64' } });
const WINDOWS_WORKER = node('win', 2022, { labels: roleLabels(['worker']) });
const POOLS = ['master', 'worker', 'infra', 'gpu'].map((name) => pool(name));
const ARM_POOL = {
  nodePools: [
    { name: 'arm', labels: { ...roleLabels(['worker']), 'kubernetes.io/os': 'linux', 'kubernetes.io/arch': 'arm64' } },
  ],
};
const SET = imageSet('s', [APP]);
const on = (...objects) => ({ state: [...POOLS, ...objects] });
const holding = (facts, ...objects) => ({ ...on(...objects), images: { [APP]: facts } });
const indexOf = (...variants) => ({ ...found(...variants), mediaType: `${OCI}.index.v1+json` });
/** Each of the two sets fits a disk of 20 GiB alone. */
const beside = (role, layer, ...objects) => ({
  ...on(imageSet('t', [OTHER], role), ...objects),
  images: { [APP]: sized('a', GIB), [OTHER]: sized(layer, GIB) },
});

// prettier-ignore
const TABLE = {
  'image-not-pinned': [
    { name: 'a tag', object: imageSet('s', ['quay.io/acme/app:1.4']), action: 'deny', message: 'spec.pinnedImages[0].name: "quay.io/acme/app:1.4" names a tag, which can move. Use quay.io/acme/app@sha256:<digest>; `runtimefit pin` finds it' },
    { name: 'a short name', object: imageSet('s', ['nginx']), action: 'deny', message: 'has no digest. Use docker.io/library/nginx@sha256:<digest>' },
    { name: 'capitals in the digest', object: imageSet('s', [`quay.io/a/b@${DIGEST.toUpperCase()}`]), action: 'deny', message: '64 lower-case hex digits' },
    { name: 'a short digest', object: imageSet('s', [APP.slice(0, -1)]), action: 'deny', message: '64 lower-case hex digits' },
    { name: 'a registry with a port', object: pinned('registry.example.com:5000/team/app') },
  ],
  'image-invalid': [
    { name: 'capitals', object: pinned('quay.io/A/B'), action: 'deny', message: 'Write it in lower case' },
    { name: 'no repository', object: pinned('quay.io/'), action: 'deny', message: 'has no repository' },
    { name: 'an empty component', object: pinned('quay.io//b'), action: 'deny', message: 'Remove the extra "/"' },
    { name: 'a URL scheme', object: pinned('https://quay.io/a/b'), action: 'deny', message: 'Remove https://' },
    { name: 'no host', object: pinned('team/app'), action: 'deny', message: 'as in docker.io/team/app' },
  ],
  'image-unsupported': [
    { name: 'a tag and a digest', object: pinned('quay.io/a/b:1.4'), action: 'deny', message: 'has both a tag and a digest. Remove ":1.4"' },
    { name: 'nested namespaces', object: pinned('quay.io/a/b/c'), action: 'deny', message: 'nested namespaces' },
    { name: 'a host without a dot', object: pinned('localhost:5000/a'), action: 'deny', message: 'a host without a dot' },
    { name: 'a long name', object: pinned(`${'h'.repeat(200)}.io/${'r'.repeat(200)}`), action: 'deny', message: 'over 447 characters' },
  ],
  'image-list': [
    { name: 'an empty list', object: setOf([]), action: 'deny', message: 'has no entry' },
    { name: 'text for a list', object: setOf('a'), action: 'deny', message: 'must be a list, not "a"' },
    { name: 'text for an entry', object: setOf([APP]), action: 'deny', message: 'spec.pinnedImages[0]: must be an object' },
    { name: 'another key', object: setOf([{ image: APP }]), action: 'deny', message: 'unknown key "image"' },
    { name: 'a repeated image', object: imageSet('s', [APP, APP]), action: 'deny', message: 'is already entry 0' },
    { name: '501 images', object: imageSet('s', numbered(501, (n) => `quay.io/a/b${n}@${DIGEST}`)), action: 'deny', message: 'has 501 entries, and the limit is 500' },
    { name: '500 images', object: imageSet('s', numbered(500, (n) => `quay.io/a/b${n}@${DIGEST}`)) },
  ],
  'set-no-pool': [
    { name: 'a mistyped role', object: imageSet('s', [APP], 'wroker'), setting: { state: [pool('worker'), pool('master')] }, action: 'warn', message: 'to one of master, worker' },
    { name: 'a matching role', object: imageSet('s', [APP]), setting: { state: [pool('worker')] } },
    { name: 'no pools known', object: imageSet('s', [APP], 'wroker') },
  ],
  'pool-set-invalid': [
    { name: 'an underscore', object: pool('p', ['a_b']), action: 'deny', message: '"a_b" cannot name a PinnedImageSet' },
    { name: 'a repeated set', object: pool('p', ['a', 'a']), action: 'deny', message: 'is already entry 0' },
    { name: '101 sets', object: pool('p', numbered(101, (n) => `s${n}`)), action: 'deny', message: 'the limit is 100' },
    { name: 'no list', object: pool('p') },
  ],
  'pool-set-ignored': [
    { name: 'a missing set', object: pool('worker', ['gone']), setting: { state: [imageSet('s', [APP])] }, action: 'warn', message: 'there is no PinnedImageSet "gone"' },
    { name: 'a set of another role', object: pool('master', ['s']), setting: { state: [imageSet('s', [APP])] }, action: 'warn', message: 'would drop "s"' },
    { name: 'a matching set', object: pool('worker', ['s']), setting: { state: [imageSet('s', [APP])] } },
    { name: 'no sets known', object: pool('worker', ['gone']) },
  ],
  'image-missing': [
    { name: 'a missing digest', object: imageSet('s', [APP]), setting: { images: { [APP]: { found: false } } }, action: 'warn', message: 'the registry does not have' },
    { name: 'a digest that was not looked up', object: imageSet('s', [APP]), setting: { images: {} } },
  ],
  'pool-disk': [
    { name: 'exactly the room left', object: imageSet('s', [APP]), setting: { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30)) } }, action: 'warn', message: 'needs 4.0 GiB unpacked, too much for 1 of 1 nodes' },
    { name: 'one byte less', object: imageSet('s', [APP]), setting: { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30 - 1)) } } },
    { name: 'two sets on one pool', object: SET, setting: beside('worker', 'b', nodeIn('worker')), action: 'warn', message: 'needs 4.0 GiB unpacked together with the set t,' },
    { name: 'two sets that share their layer', object: SET, setting: beside('worker', 'a', nodeIn('worker')) },
    { name: 'a node in two pools pulls the sets of both', object: SET, setting: beside('infra', 'b', nodeIn('worker', 'infra'), nodeIn('worker')), action: 'warn', message: 'too much for 1 of 2 nodes' },
    { name: 'a set on other nodes', object: SET, setting: beside('master', 'b', nodeIn('worker'), nodeIn('master', 'worker')) },
    { name: 'the stored version of the same set', object: imageSet('t', [APP]), setting: beside('worker', 'b', nodeIn('worker')) },
  ],
  'set-no-nodes': [
    { name: 'a single-node cluster', object: SET, setting: on(nodeIn('master', 'worker')), action: 'warn', message: `the pool "worker" has no nodes, so nothing is pinned. A node that is also a master belongs to the master pool. Set ${ROLE} to master` },
    { name: 'the master pool is not among the manifests', object: SET, setting: { state: [pool('worker'), nodeIn('master', 'worker')] }, action: 'warn', message: 'to master' },
    { name: 'the master role on that cluster', object: imageSet('s', [APP], 'master'), setting: on(nodeIn('master', 'worker')) },
    { name: 'a custom role on a master', object: imageSet('s', [APP], 'infra'), setting: on(nodeIn('master', 'infra')), action: 'warn', message: 'to master' },
    { name: 'a master with a custom role pulls for worker', object: SET, setting: on(nodeIn('master', 'worker', 'infra')) },
    { name: 'a worker with a custom role', object: SET, setting: on(nodeIn('worker', 'infra')) },
    { name: 'two custom roles', object: SET, setting: on(nodeIn('worker', 'infra', 'gpu')), action: 'warn', message: 'two custom pools' },
    { name: 'only a node pool has the role', object: SET, setting: { ...on(nodeIn('master')), config: ARM_POOL }, action: 'warn', message: 'Add a Linux node' },
    { name: 'only Windows workers', object: SET, setting: on(nodeIn('master'), WINDOWS_WORKER), action: 'warn', message: 'Add a Linux node' },
    { name: 'no nodes known', object: SET, setting: on() },
  ],
  'image-platform': [
    { name: 'arm64 on amd64', object: SET, setting: holding(found(ARM), nodeIn('worker')), action: 'warn', message: 'only for linux/arm64, so 1 node of the pool "worker" cannot run it. Pin an image that has linux/amd64' },
    { name: 'one architecture on a pool of two', object: SET, setting: holding(found(AMD), nodeIn('worker'), ARM_WORKER), action: 'warn', message: 'that has linux/arm64' },
    { name: 'an index with only 32-bit variants', object: SET, setting: holding(found({ ...AMD, architecture: '386' }, ARM), nodeIn('worker')), action: 'warn', message: 'that has linux/amd64' },
    { name: 'a nested index', object: SET, setting: holding(indexOf({ ...AMD, isNested: true }, ARM), nodeIn('worker')), action: 'warn', message: 'has linux/amd64 only in a nested index' },
    { name: 'a nested index with no nodes known', object: SET, setting: holding(indexOf({ ...AMD, isNested: true })), action: 'warn', message: 'only in a nested index' },
    { name: 'a nested index for other nodes', object: SET, setting: holding(indexOf(AMD, { ...ARM, isNested: true }), nodeIn('worker')) },
    { name: 'amd64/v1', object: SET, setting: holding(indexOf({ ...AMD, variant: 'v1' }), nodeIn('worker')), action: 'warn', message: 'has linux/amd64/v1, which CRI-O does not take for linux/amd64' },
    { name: 'amd64/v3 beside amd64', object: SET, setting: holding(indexOf({ ...AMD, variant: 'v3' }, AMD), nodeIn('worker')) },
    { name: 'x86_64', object: SET, setting: holding(indexOf({ ...AMD, architecture: 'x86_64' }), nodeIn('worker')), action: 'warn', message: 'has linux/x86_64, which' },
    { name: 'x86_64 in a single manifest', object: SET, setting: holding(found({ ...AMD, architecture: 'x86_64' }), nodeIn('worker')) },
    { name: 'x86_64 in an entry without a platform', object: SET, setting: holding(indexOf({ ...AMD, architecture: 'x86_64', isFallback: true }), nodeIn('worker')) },
    { name: 'arm64/v8', object: SET, setting: holding(indexOf({ ...ARM, variant: 'v8' }), ARM_WORKER) },
    { name: 'arm64/v9', object: SET, setting: holding(indexOf(AMD, { ...ARM, variant: 'v9' }), nodeIn('worker'), ARM_WORKER), action: 'warn', message: 'has linux/arm64/v9, which' },
    { name: "an operator's bundle", object: SET, setting: holding({ ...found(AMD), runsAnywhere: true }, ARM_WORKER) },
    { name: 'a node pool of another architecture', object: SET, setting: { ...holding(found(AMD), nodeIn('worker')), config: ARM_POOL } },
    { name: 'a single Wasm module', object: SET, setting: holding(found({ ...AMD, os: 'wasip1', architecture: 'wasm' }), nodeIn('worker')) },
    { name: 'both architectures', object: SET, setting: holding(found(AMD, ARM), nodeIn('worker'), ARM_WORKER) },
    { name: 'the arm64 node is in another pool', object: imageSet('s', [APP], 'master'), setting: holding(found(AMD), nodeIn('master'), ARM_WORKER) },
    { name: 'arm64 with no nodes known', object: SET, setting: holding(found(ARM)) },
    { name: 'Windows, although the pool selects a Windows node', object: SET, setting: holding(found(variant('windows')), nodeIn('worker'), WINDOWS_WORKER), action: 'warn', message: 'on Linux nodes only' },
    { name: 'Windows with no nodes known', object: SET, setting: holding(found(variant('windows'))), action: 'warn', message: 'on Linux nodes only' },
    { name: 'a Helm chart', object: SET, setting: holding({ ...found(), mediaType: `${OCI}.manifest.v1+json` }), action: 'warn', message: 'is not a container image' },
  ],
  'set-manifest-type': [
    { name: 'a single OCI manifest', object: SET, setting: holding({ ...found(AMD), mediaType: `${OCI}.manifest.v1+json` }), action: 'warn', message: 'is a single OCI manifest' },
    { name: 'an index of one image', object: SET, setting: holding({ ...found(AMD), mediaType: `${OCI}.index.v1+json` }) },
    { name: "Docker's format", object: SET, setting: holding({ ...found(AMD), mediaType: 'application/vnd.docker.distribution.manifest.v2+json' }) },
  ],
};

await testRules(t, TABLE);
