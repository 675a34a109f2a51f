import t from 'tap';
import { DIGEST, imageSet, pool } from '../../support/objects.js';
import { setOf, pinned, numbered, variant, found, WORKER, APP, testRules } from '../../support/rule-table.js';

// prettier-ignore
const TABLE = {
  'image-not-pinned': [
    ['row 0', imageSet('s', ['quay.io/acme/app:1.4']), {}, 'deny', 'spec.pinnedImages[0].name: "quay.io/acme/app:1.4" names a tag, which can move. Use quay.io/acme/app@sha256:<digest>; `runtimefit pin` finds it'],
    ['row 1', imageSet('s', ['nginx']), {}, 'deny', 'has no digest. Use docker.io/library/nginx@sha256:<digest>'],
    ['row 2', imageSet('s', [`quay.io/a/b@${DIGEST.toUpperCase()}`]), {}, 'deny', '64 lower-case hex digits'],
    ['row 3', imageSet('s', [APP.slice(0, -1)]), {}, 'deny', '64 lower-case hex digits'],
    ['row 4', pinned('registry.example.com:5000/team/app'), {}],
  ],
  'image-invalid': [
    ['row 0', pinned('quay.io/A/B'), {}, 'deny', 'Write it in lower case'],
    ['row 1', pinned('quay.io/'), {}, 'deny', 'has no repository'],
    ['row 2', pinned('quay.io//b'), {}, 'deny', 'Remove the extra "/"'],
    ['row 3', pinned('https://quay.io/a/b'), {}, 'deny', 'Remove https://'],
    ['row 4', pinned('team/app'), {}, 'deny', 'as in docker.io/team/app'],
  ],
  'image-unsupported': [
    ['row 0', pinned('quay.io/a/b:1.4'), {}, 'deny', 'has both a tag and a digest. Remove ":1.4"'],
    ['row 1', pinned('quay.io/a/b/c'), {}, 'deny', 'nested namespaces'],
    ['row 2', pinned('localhost:5000/a'), {}, 'deny', 'a host without a dot'],
    ['row 3', pinned(`${'h'.repeat(200)}.io/${'r'.repeat(200)}`), {}, 'deny', 'over 447 characters'],
  ],
  'image-list': [
    ['row 0', setOf([]), {}, 'deny', 'has no entry'],
    ['row 1', setOf('a'), {}, 'deny', 'must be a list, not "a"'],
    ['row 2', setOf([APP]), {}, 'deny', 'spec.pinnedImages[0]: must be an object'],
    ['row 3', setOf([{ image: APP }]), {}, 'deny', 'unknown key "image"'],
    ['row 4', imageSet('s', [APP, APP]), {}, 'deny', 'is already entry 0'],
    ['row 5', imageSet('s', numbered(501, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}, 'deny', 'has 501 entries, and the limit is 500'],
    ['row 6', imageSet('s', numbered(500, (n) => `quay.io/a/b${n}@${DIGEST}`)), {}],
  ],
  'set-no-pool': [
    ['row 0', imageSet('s', [APP], 'wroker'), { state: [pool('worker'), pool('master')] }, 'warn', 'to one of master, worker'],
    ['row 1', imageSet('s', [APP]), { state: [pool('worker')] }],
    ['row 2', imageSet('s', [APP], 'wroker'), {}],
  ],
  'pool-set-invalid': [
    ['row 0', pool('p', ['a_b']), {}, 'deny', '"a_b" cannot name a PinnedImageSet'],
    ['row 1', pool('p', ['a', 'a']), {}, 'deny', 'is already entry 0'],
    ['row 2', pool('p', numbered(101, (n) => `s${n}`)), {}, 'deny', 'the limit is 100'],
    ['row 3', pool('p'), {}],
  ],
  'pool-set-ignored': [
    ['row 0', pool('worker', ['gone']), { state: [imageSet('s', [APP])] }, 'warn', 'there is no PinnedImageSet "gone"'],
    ['row 1', pool('master', ['s']), { state: [imageSet('s', [APP])] }, 'warn', 'would drop "s"'],
    ['row 2', pool('worker', ['s']), { state: [imageSet('s', [APP])] }],
    ['row 3', pool('worker', ['gone']), {}],
  ],
  'image-missing': [
    ['row 0', imageSet('s', [APP]), { images: { [APP]: { found: false } } }, 'warn', 'the registry does not have'],
    ['row 1', imageSet('s', [APP]), { images: {} }],
  ],
  'pool-disk': [
    ['row 0', imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30)) } }, 'warn', 'needs 4.0 GiB unpacked, too much for 1 of 1 nodes'],
    ['row 1', imageSet('s', [APP]), { state: [pool('worker'), WORKER('20Gi')], images: { [APP]: found(variant('linux', undefined, 2 * 2 ** 30 - 1)) } }],
  ],
};

await testRules(t, TABLE);
