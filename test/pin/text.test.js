// The comments after pinned images, and the edits that `pin --update` makes to a file's lines.
import fc from 'fast-check';
import { loadAll } from 'js-yaml';
import assert from 'node:assert/strict';
import t from 'tap';
import { parseManifests } from '#dist/manifests/read.js';
import { formatComment, parseComment, recordedTag } from '#dist/gather/sets/comments.js';
import { entriesOf, linesOf } from '#dist/gather/sets/entries.js';
import { applyEdits, rewriteSet } from '#dist/pin/rewrite.js';
import { setText } from '../support/payload.js';
import { holds } from '../support/property.js';

await t.test('which words of a comment are tags', async (t) => {
  for (const { text, tags, remark = '' } of [
    { text: '1.4', tags: ['1.4'] },
    { text: 'stable,1', tags: ['stable', '1'] },
    { text: '1 for windows/amd64 10.0.20348 (2022), 2 for linux/arm64', tags: ['1', '2'] },
    { text: 'windows/amd64 10.0.17763 (2019)', tags: [] },
    { text: 'component: etcd, component: pod', tags: [] },
    { text: 'release: 4.19.3, latest', tags: ['latest'] },
    { text: '1.4 # frontend', tags: ['1.4'], remark: 'frontend' },
    { text: '1.4, do not remove, ever', tags: ['1.4'], remark: 'do not remove, ever' },
    { text: 'see the ticket, urgent', tags: [], remark: 'see the ticket, urgent' },
    { text: '# frontend', tags: [], remark: 'frontend' },
    { text: '', tags: [] },
  ]) {
    const comment = parseComment(text);
    const found = comment.origins.flatMap((origin) => recordedTag(origin)?.tag ?? []);
    t.strictSame([found, comment.remark], [tags, remark], text);
  }
  const origins = fc.subarray(['1.4', 'v2 for linux/arm64', 'component: etcd', 'linux/amd64']);
  const remark = fc.constantFrom('', 'frontend', 'a, b', 'ask the shop team', 'ticket #12');
  holds(t, 'a comment reads back as it was written', fc.record({ origins, remark }), (comment) => {
    assert.deepEqual(parseComment(formatComment(comment).slice(2)), { ...comment });
  });
});

const nameOf = (number) => `quay.io/a/b@sha256:${String(number).repeat(64)}`;
const LAYOUTS = [
  (name) => `    - name: ${name}`,
  (name) => `    - name: "${name}"  `,
  (name) => `    - { name: '${name}' }`,
  (name) => `\n    # About ${name}\n    -   name:   ${name}`,
];
const entriesIn = (text) => entriesOf(parseManifests(text, 'set.yaml').manifests[0], linesOf(text));
const digit = fc.integer({ min: 0, max: 7 });
/** Each tag has the digest that the file records and the one that it has today. */
const files = fc.record({
  tags: fc.array(fc.record({ was: digit, is: fc.option(digit) }), { minLength: 1, maxLength: 6 }),
  layouts: fc.array(fc.constantFrom(...LAYOUTS), { minLength: 8, maxLength: 8 }),
  newline: fc.constantFrom('\n', '\r\n'),
  last: fc.constantFrom('', '\n', '\n---\n# The end\n'),
});

holds(
  t,
  'after an update each tag is beside its digest, each digest is listed once, and other lines stay',
  files,
  (file) => {
    const tags = file.tags.map(({ was, is }, index) => ({ tag: `t${index}`, was, is: is ?? was }));
    const rows = [...new Set(tags.map(({ was }) => was))].map((number) => {
      const own = tags.filter(({ was }) => was === number).map(({ tag }) => tag);
      return `${file.layouts[number](nameOf(number))} # ${own.join(', ')}`;
    });
    const before = (setText([]) + rows.join('\n') + file.last).replaceAll('\n', file.newline);
    const follow = (_, origin) => nameOf(tags.find(({ tag }) => tag === origin).is);
    const lines = linesOf(before);
    const after = applyEdits(lines, rewriteSet(entriesIn(before), lines, follow).edits);

    const names = loadAll(after)[0].spec.pinnedImages.map(({ name }) => name);
    assert.deepEqual(names.toSorted(), [...new Set(tags.map(({ is }) => nameOf(is)))].sort());
    const pairs = [...after.matchAll(/sha256:(\d)\S*[ }]* # (t[t\d, ]*)/g)].flatMap(([, number, own]) =>
      own.split(', ').map((tag) => `${tag} ${number}`),
    );
    assert.deepEqual(pairs.sort(), tags.map(({ tag, is }) => `${tag} ${is}`).sort());
    const others = (text) => text.split(file.newline).filter((line) => line !== '' && !/^ +- /.test(line));
    assert.deepEqual(others(after), others(before));
    if (tags.every(({ was, is }) => was === is)) assert.equal(after, before);
  },
);

await t.test('a comment after several entries on one line belongs to none of them', async (t) => {
  const text = setText([]).replace(/\n$/, ` [{name: '${nameOf(1)}'}, {name: '${nameOf(2)}'}] # 1.4\n`);
  t.strictSame(
    entriesIn(text).map(({ comment }) => comment),
    ['', ''],
  );
});
