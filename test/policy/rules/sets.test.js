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
const SET = imageSet('s', [APP]);
const on = (...objects) => ({ state: [...POOLS, ...objects] });
const holding = (facts, ...objects) => ({ ...on(...objects), images: { [APP]: facts } });
/** Each of the two sets fits a disk of 20 GiB alone. */
const beside = (role, layer, ...objects) => ({
  ...on(imageSet('t', [OTHER], role), ...objects),
  images: { [APP]: sized('a', GIB), [OTHER]: sized(layer, GIB) },
});

// prettier-ignore
const TABLE = {
  'image-not-pinned': [
    ['a tag', imageSet('s', ['quay.io/acme/app:1.4']), {}, 'deny', 'spec.pinnedImages[0].name: "quay.io/acme/app:1.4" names a tag, which can move. Use quay.io/acme/app@sha256:<digest>; `runtimefit pin` finds it'],
    ['a short name', imageSet('s', ['nginx']), {}, 'deny', 'has no digest. Use docker.io/library/nginx@sha256:<digest>'],
    ['capitals in the digest', imageSet('s', [`quay.io/a/b@${DIGEST.toUpperCase()}`]), {}, 'deny', '64 lower-case hex digits'],
    ['a short digest', imageSet('s', [APP.slice(0, -1)]), {}, 'deny', '64 lower-case hex digits'],
    ['a registry with a port', pinned('registry.example.com:5000/team/app'), {}],
  ],
  'image-invalid': [
    ['capitals', pinned('quay.io/A/B'), {}, 'deny', 'Write it in lower case'],
    ['no repository', pinned('quay.io/'), {}, 'deny', 'has no repository'],
    ['an empty component', pinned('quay.io//b'), {}, 'deny', 'Remove the extra "/"'],
    ['a URL scheme', pinned('https://quay.io/a/b'), {}, 'deny', 'Remove https://'],
    ['no host', pinned('team/app'), {}, 'deny', 'as in docker.io/team/app'],
  ],
  'image-unsupported': [
    ['a tag and a digest', pinned('quay.io/a/b:1.4'), {}, 'deny', 'has both a tag and a digest. Remove ":1.4"'],
    ['nested namespaces', pinned('quay.io/a/b/c'), {}, 'deny', 'nested namespaces'],
    ['a host without a dot', pinned('localhost:5000/a'), {}, 'deny', 'a host without a dot'],
    ['a long name', pinned(`${'h'.repeat(200)}.io/${'r'.repeat(200)}`), {}, 'deny', 'over 447 characters'],
  ],
  'image-list': [
    ['an empty list', setOf([]), {}, 'deny', 'has no entry'],
    ['text for a list', setOf('a'), {}, 'deny', 'must be a list, not "a"'],
    ['text for an entry', setOf([APP]), {}, 'deny', 'spec.pinnedImages[0]: must be an object'],
    ['another key', setOf([{ image: APP }]), {}, 'deny', 'unknown key "image"'],
    ['a repeated image', imageSet('s', [APP, APP]), {}, 'deny', 'is already entry 0'],
    ['501 images', imageSet('s', numbered(501, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}, 'deny', 'has 501 entries, and the limit is 500'],
    ['500 images', imageSet('s', numbered(500, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}],
  ],
  'set-no-pool': [
    ['a mistyped role', imageSet('s', [APP], 'wroker'), { state: [pool('worker'), pool('master')] }, 'warn', 'to one of master, worker'],
    ['a matching role', imageSet('s', [APP]), { state: [pool('worker')] }],
    ['no pools known', imageSet('s', [APP], 'wroker'), {}],
  ],
  'pool-set-invalid': [
    ['an underscore', pool('p', ['a_b']), {}, 'deny', '"a_b" cannot name a PinnedImageSet'],
    ['a repeated set', pool('p', ['a', 'a']), {}, 'deny', 'is already entry 0'],
    ['101 sets', pool('p', numbered(101, (n) => `s${n}`)), {}, 'deny', 'the limit is 100'],
    ['no list', pool('p'), {}],
  ],
  'pool-set-ignored': [
    ['a missing set', pool('worker', ['gone']), { state: [imageSet('s', [APP])] }, 'warn', 'there is no PinnedImageSet "gone"'],
    ['a set of another role', pool('master', ['s']), { state: [imageSet('s', [APP])] }, 'warn', 'would drop "s"'],
    ['a matching set', pool('worker', ['s']), { state: [imageSet('s', [APP])] }],
    ['no sets known', pool('worker', ['gone']), {}],
  ],
  'image-missing': [
    ['a missing digest', imageSet('s', [APP]), { images: { [APP]: { found: false } } }, 'warn', 'the registry does not have'],
    ['a digest that was not looked up', imageSet('s', [APP]), { images: {} }],
  ],
  'pool-disk': [
    ['exactly the room left', imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30)) } }, 'warn', 'needs 4.0 GiB unpacked, too much for 1 of 1 nodes'],
    ['one byte less', imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30 - 1)) } }],
    ['two sets on one pool', SET, beside('worker', 'b', nodeIn('worker')), 'warn', 'needs 4.0 GiB unpacked together with the set t,'],
    ['two sets that share their layer', SET, beside('worker', 'a', nodeIn('worker'))],
    ['a node in two pools pulls the sets of both', SET, beside('infra', 'b', nodeIn('worker', 'infra'), nodeIn('worker')), 'warn', 'too much for 1 of 2 nodes'],
    ['a set on other nodes', SET, beside('master', 'b', nodeIn('worker'), nodeIn('master', 'worker'))],
    ['the stored version of the same set', imageSet('t', [APP]), beside('worker', 'b', nodeIn('worker'))],
  ],
  'set-no-nodes': [
    ['a single-node cluster', SET, on(nodeIn('master', 'worker')), 'warn', `the pool "worker" has no nodes, so nothing is pinned. A node that is also a master belongs to the master pool. Set ${ROLE} to master`],
    ['the master pool is not among the manifests', SET, { state: [pool('worker'), nodeIn('master', 'worker')] }, 'warn', 'to master'],
    ['the master role on that cluster', imageSet('s', [APP], 'master'), on(nodeIn('master', 'worker'))],
    ['a custom role on a master', imageSet('s', [APP], 'infra'), on(nodeIn('master', 'infra')), 'warn', 'to master'],
    ['a master with a custom role pulls for worker', SET, on(nodeIn('master', 'worker', 'infra'))],
    ['a worker with a custom role', SET, on(nodeIn('worker', 'infra'))],
    ['two custom roles', SET, on(nodeIn('worker', 'infra', 'gpu')), 'warn', 'two custom pools'],
    ['only Windows workers', SET, on(nodeIn('master'), WINDOWS_WORKER), 'warn', 'Add a Linux node'],
    ['no nodes known', SET, on()],
  ],
  'image-platform': [
    ['arm64 on amd64', SET, holding(found(ARM), nodeIn('worker')), 'warn', 'only for linux/arm64, so 1 node of the pool "worker" cannot run it. Pin an image that has linux/amd64'],
    ['one architecture on a pool of two', SET, holding(found(AMD), nodeIn('worker'), ARM_WORKER), 'warn', 'that has linux/arm64'],
    ['an index with only 32-bit variants', SET, holding(found({ ...AMD, architecture: '386' }, ARM), nodeIn('worker')), 'warn', 'that has linux/amd64'],
    ['a single Wasm module', SET, holding(found({ ...AMD, os: 'wasip1', architecture: 'wasm' }), nodeIn('worker'))],
    ['both architectures', SET, holding(found(AMD, ARM), nodeIn('worker'), ARM_WORKER)],
    ['the arm64 node is in another pool', imageSet('s', [APP], 'master'), holding(found(AMD), nodeIn('master'), ARM_WORKER)],
    ['arm64 with no nodes known', SET, holding(found(ARM))],
    ['Windows, although the pool selects a Windows node', SET, holding(found(variant('windows')), nodeIn('worker'), WINDOWS_WORKER), 'warn', 'on Linux nodes only'],
    ['Windows with no nodes known', SET, holding(found(variant('windows'))), 'warn', 'on Linux nodes only'],
    ['a Helm chart', SET, holding({ ...found(), mediaType: `${OCI}.manifest.v1+json` }), 'warn', 'is not a container image'],
  ],
  'set-manifest-type': [
    ['a single OCI manifest', SET, holding({ ...found(AMD), mediaType: `${OCI}.manifest.v1+json` }), 'warn', 'is a single OCI manifest'],
    ['an index of one image', SET, holding({ ...found(AMD), mediaType: `${OCI}.index.v1+json` })],
    ["Docker's format", SET, holding({ ...found(AMD), mediaType: 'application/vnd.docker.distribution.manifest.v2+json' })],
  ],
};

await testRules(t, TABLE);
