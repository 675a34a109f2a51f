// How edits change the text of a file.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import jsonPatch from 'fast-json-patch';
import t from 'tap';
import { Draft, changeOf } from '#dist/fix/revision.js';
import { describeEdit, setField } from '#dist/kube/edit.js';
import { parseManifests } from '#dist/manifests/read.js';
import { plain } from '../support/objects.js';
import { holds } from '../support/property.js';
import { styles, written } from '../support/styles.js';

const HEAD = 'apiVersion: v1\nkind: Pod\n';
const add = (path, value) => ({ op: 'add', path, value });
const replace = (path, value) => ({ op: 'replace', path, value });
const remove = (path) => ({ op: 'remove', path });
const SELECT = add('/spec/nodeSelector', { os: 'linux' });

function edit(text, edits) {
  const change = changeOf(parseManifests(text, 'a').manifests.at(-1), edits);
  if (typeof change === 'string') return change;
  const draft = new Draft('a', text, [change]);
  return draft.failed.length > 0 ? 'it does not read back' : draft.text;
}

// prettier-ignore
const YAML = [
  { name: 'a new key goes last', before: 'spec:\n  a: 1 # one\n# end\n', edits: [SELECT], after: 'spec:\n  a: 1 # one\n  nodeSelector:\n    os: linux\n# end\n' },
  { name: 'it passes the comments of the entry above', before: 'spec:\n  a:\n    b: 1\n    # c: 2\n  # d: 3\n', edits: [add('/spec/e', 1)], after: 'spec:\n  a:\n    b: 1\n    # c: 2\n  e: 1\n  # d: 3\n' },
  { name: "the document's indents", before: 'spec:\n    a:\n    - 1\n', edits: [add('/spec/b', { c: [{ d: 1, e: 2 }] })], after: 'spec:\n    a:\n    - 1\n    b:\n        c:\n        - d: 1\n          e: 2\n' },
  { name: 'a block scalar that keeps its blank lines', before: 'spec:\n  a: |+\n    # x\n\nb: 1', edits: [add('/spec/c', 1)], after: 'spec:\n  a: |+\n    # x\n\n  c: 1\nb: 1' },
  { name: 'no last line break', before: 'a: 1', edits: [add('/b', 2)], after: 'a: 1\nb: 2' },
  { name: 'an empty value', before: 'spec:\n  nodeSelector: # none\n  a: 1\n', edits: [SELECT], after: 'spec:\n  nodeSelector: # none\n    os: linux\n  a: 1\n' },
  { name: 'empty braces', before: 'spec:\n  nodeSelector: {}\n', edits: [SELECT], after: 'spec:\n  nodeSelector: {os: linux}\n' },
  { name: 'braces on one line', before: 'spec: { a: 1 } # b\n', edits: [SELECT], after: 'spec: { a: 1, nodeSelector: {os: linux} } # b\n' },
  { name: 'braces over lines', before: 'spec: {\n  a: 1 # b\n}\n', edits: [SELECT], after: 'spec: {\n  a: 1, # b\n  nodeSelector: {os: linux}\n}\n' },
  { name: 'brackets continued left of their key', before: 'spec:\n  a:\n  - b: [1, # c\n2,\n  [3,\n4]\n]\n', edits: [add('/spec/d', 1)], after: 'spec:\n  a:\n  - b: [1, # c\n2,\n  [3,\n4]\n]\n  d: 1\n' },
  { name: 'quotes continued left of their key', before: `spec:\n  a: "b\\"\nc: d"\n  e: 'f''\n\ng'\n`, edits: [add('/spec/h', 1)], after: `spec:\n  a: "b\\"\nc: d"\n  e: 'f''\n\ng'\n  h: 1\n` },
  { name: 'a number that JSON would write otherwise', before: 'a: -0\n', edits: [add('/b', 1)], after: 'a: -0\nb: 1\n' },
  { name: 'a trailing comma', before: 'a: [\n  1,\n]\n', edits: [add('/a/-', 2)], after: 'a: [\n  1,\n  2,\n]\n' },
  { name: 'a folded word', before: 'a: >-\n  app:1\nb: |\n  x\n', edits: [replace('/a', 'app@sha256:ab'), replace('/b', 'z')], after: 'a: >-\n  app@sha256:ab\nb: z\n' },
  { name: 'quotes stay', before: `a: 'x' # 1\nb: "x"\nc: x\n`, edits: ['/a', '/b', '/c'].map((path) => replace(path, '10.0.20348')), after: `a: '10.0.20348' # 1\nb: "10.0.20348"\nc: 10.0.20348\n` },
  { name: 'text that would read as another type', before: 'a: x\n', edits: [replace('/a', 'on'), add('/y', '1809')], after: 'a: "on"\n"y": "1809"\n' },
  { name: 'a moved field keeps its comment', before: 'spec:\n  handler: runc # why\nb: 1\n', edits: [remove('/spec'), add('/handler', 'runc')], after: 'handler: runc # why\nb: 1\n' },
  { name: 'a removed line leaves its comment', before: 'a:\n  b: 1 # why\n  c: 2\n', edits: [remove('/a/b')], after: 'a:\n  # why\n  c: 2\n' },
  { name: 'the last key goes', before: 'a:\n  b: 1\nc: 2\n', edits: [remove('/a/b')], after: 'a: {}\nc: 2\n' },
  { name: "the key on an item's first line goes", before: 'a:\n- b: 1\n  c: 2\n', edits: [remove('/a/0/b')], after: 'a:\n- c: 2\n' },
  { name: 'of a repeated key, the last counts', before: 'a: 1\na: 2\n', edits: [replace('/a', 3)], after: 'a: 1\na: 3\n' },
  { name: 'an anchor that nothing uses', before: 'a: &x\n  b: 1 # *x\n', edits: [add('/a/c', 2)], after: 'a: &x\n  b: 1 # *x\n  c: 2\n' },
  { name: 'a key beside a merge', before: 'a: &x {b: 1}\nc:\n  <<: *x\n', edits: [add('/c/d', 2)], after: 'a: &x {b: 1}\nc:\n  <<: *x\n  d: 2\n' },
];

await t.test('only the lines concerned change', async (t) => {
  for (const { name, before, edits, after } of YAML) t.equal(edit(HEAD + before, edits), HEAD + after, name);
  const pod = { apiVersion: 'v1', kind: 'Pod', spec: { a: [1] } };
  const fixed = { ...pod, spec: { a: [1], nodeSelector: SELECT.value } };
  for (const indent of [0, 2, 4, '\t']) {
    const json = (value) => JSON.stringify(value, undefined, indent);
    t.equal(edit(json(pod), [SELECT]), json(fixed), `JSON with the indent ${JSON.stringify(indent)}`);
  }
  const quoted = (value) => `{"apiVersion": "v1", "kind": "Pod", "a": '${value}'}`;
  t.equal(edit(quoted('x'), [replace('/a', 'z')]), quoted('z'), 'single quotes in what begins like JSON');
});

await t.test('some values cannot be edited', async (t) => {
  const shared = 'an anchor shares the value with another place';
  // prettier-ignore
  const rows = [
    { name: 'below an anchor', before: 'a: &x {b: {c: 1}}\nd: *x\n', edits: [replace('/a/b/c', 2)], reason: shared },
    { name: 'below an alias', before: 'a: &x {b: 1}\nd: *x\n', edits: [add('/d/c', 2)], reason: shared },
    { name: 'an anchored scalar', before: 'a: &x 1\nd: *x\n', edits: [replace('/a', 2)], reason: shared },
    { name: 'a merged key', before: 'a: &x {b: 1}\nd:\n  b: 0\n  <<: *x\n', edits: [replace('/d/b', 2)], reason: shared },
    { name: 'removing an anchor', before: 'a:\n  b: &x 1\nd: *x\n', edits: [remove('/a')], reason: shared },
    { name: 'very many lines continued left of their key', before: `a:\n  b: [${'1,\n'.repeat(60)}1]\n`, edits: [add('/c', 1)], reason: 'the YAML is written in a way that cannot be edited safely' },
    { name: 'a missing field', before: 'a: 1\n', edits: [replace('/b/c', 2)], reason: 'the manifest lacks the field that the edit changes' },
    { name: 'a tag that changes the new value', before: 'a: !!binary YQ==\n', edits: [replace('/a', 'b')], reason: 'it does not read back' },
  ];
  for (const { name, before, edits, reason } of rows) t.equal(edit(HEAD + before, edits), reason, name);
  const items = 'kind: List\nitems:\n- &x {apiVersion: v1, kind: Pod}\n- *x\n';
  t.equal(edit(items, [add('/a', 1)]), shared, 'an item of a List');
});

await t.test('an edit in words has the YAML to paste', async (t) => {
  const object = { spec: { list: [{ a: 1 }], none: null } };
  const words = (path, value) => describeEdit(setField(object, path, value));
  t.equal(words(['spec', 'none', 'a/b'], 'c'), 'Add none: {a/b: c} to spec');
  t.equal(words(['spec', 'list', 0, 'a'], '2'), 'Set spec.list[0].a to "2"');
  t.equal(words(['constructor'], 1), 'Add constructor: 1 at the top level');
  t.equal(describeEdit(add('/spec/list/-', { b: 2 })), 'Add {b: 2} to spec.list');
});

const key = fc.constantFrom('a', 'b', 'c', 'x/y', 'on', '1 #');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, true, null, '', 'word', 'a:1', '1809', 'no', "it's: #1", 'two\n# lines\n'),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.dictionary(key, tie('value'), { maxKeys: 3 }),
  ),
}));
const pod = (spec) => plain({ apiVersion: 'v1', kind: 'Pod', spec, last: spec?.a });
const comments = (text) => (text.match(/# (?:after|above) \d+/g) ?? []).sort();

holds(
  t,
  'any change reads back in any style, and keeps every comment',
  fc.tuple(fc.array(fc.tuple(value, value), { minLength: 1, maxLength: 2 }), styles),
  ([pairs, style]) => {
    const text = written(
      pairs.map(([before]) => pod(before)),
      style,
    );
    const { manifests, errors } = parseManifests(text, 'a');
    fc.pre(errors.length === 0);
    const wanted = pairs.map(([, after]) => pod(after));
    const changes = manifests.map((manifest, index) =>
      changeOf(manifest, jsonPatch.compare(manifest.object, wanted[index])),
    );
    assert.deepEqual(
      changes.filter((change) => typeof change === 'string'),
      [],
      text,
    );
    const draft = new Draft('a', text, changes);
    const shown = `${text}\n=====\n${draft.text}`;
    assert.deepEqual(
      parseManifests(draft.text, 'a').manifests.map(({ object }) => object),
      wanted,
      shown,
    );
    assert.deepEqual(comments(draft.text), comments(text), shown);
    assert.equal(draft.failed.length, 0, shown);
    if (style.syntax === 'json' && style.isList) JSON.parse(draft.text);
  },
  0.5,
);
