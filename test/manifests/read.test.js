import assert from 'node:assert/strict';
import { chmodSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { parseManifests, readManifests } from '#dist/manifests/read.js';
import { parseDocuments } from '#dist/manifests/yaml.js';
import { needs } from '../support/needs.js';
import { list, runtimeClass } from '../support/objects.js';
import { run, tempFile, tempFolder } from '../support/process.js';
import { holds } from '../support/property.js';

const CLASS = 'apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata:\n  name: a\nhandler: runc\n';
const OBJECT = runtimeClass('a', 'runc');
const objectsIn = ({ manifests }) => manifests.map(({ object }) => object);
const readBytes = (content) => readManifests([tempFile('f.yaml', content)]);

await t.test('a file as people save it reads as a clean one', async (t) => {
  const forms = {
    BOM: `\ufeff${CLASS}`,
    'UTF-16, as PowerShell writes it': Buffer.from(`\ufeff${CLASS.replaceAll('\n', '\r\n')}`, 'utf16le'),
    'big-endian UTF-16': Buffer.from(`\ufeff${CLASS}`, 'utf16le').swap16(),
    'a Latin-1 byte in a comment': Buffer.from(`# Ren\u00e9\n${CLASS}`, 'latin1'),
    CRLF: CLASS.replaceAll('\n', '\r\n'),
    'no last newline': CLASS.trimEnd(),
    'empty documents': `---\n# Source: x\n---\n\n--- # here\n${CLASS}---\n`,
    'an end marker': `${CLASS}...\n`,
    'anchors and merge keys': `<<: {kind: RuntimeClass, apiVersion: node.k8s.io/v1}\nmetadata: &m {name: a}\nmetadata: *m\nhandler: runc`,
    JSON: JSON.stringify(OBJECT, undefined, '\t'),
    'a List': JSON.stringify(list([OBJECT])),
    'a typed list': `{apiVersion: node.k8s.io/v1, kind: RuntimeClassList, items: [{metadata: {name: a}, handler: runc}]}`,
    'beside other kinds': `apiVersion: v1\nkind: ConfigMap\n---\n${CLASS}---\napiVersion: example.com/v1\nkind: Pod\n`,
  };
  for (const [title, text] of Object.entries(forms)) {
    const input = await readBytes(text);
    t.strictSame([objectsIn(input), input.errors, input.notes], [[OBJECT], [], []], title);
  }
  t.match((await readBytes('\n')).notes, [{ message: 'it is empty' }]);
});

await t.test('a stream of JSON objects', async (t) => {
  const text = fc.string({ unit: fc.constantFrom('{', '}', '"', '\\', '\n', ' ', 'a', '---') });
  const entry = fc.tuple(text, fc.constantFrom(undefined, 2), fc.constantFrom('', ' ', '\n', '\r\n\r\n', '\n---\n'));
  holds(t, 'gives each object, at its line', fc.array(entry, { maxLength: 4 }), (entries) => {
    let stream = '';
    const expected = entries.map(([note, indent, gap]) => {
      const line = stream.split('\n').length + (indent ? 1 : 0);
      stream += JSON.stringify({ ...OBJECT, note }, undefined, indent) + gap;
      return [{ ...OBJECT, note }, line];
    });
    const { manifests } = parseManifests(stream, 'f');
    assert.deepEqual(
      manifests.map(({ object, lineOf }) => [object, lineOf([])]),
      expected,
    );
  });
});

await t.test('links', async (t) => {
  const outside = tempFolder({ 'shared/class.yaml': CLASS, 'repo/z/class.yaml': CLASS, 'unrelated.yaml': '[' });
  const folder = join(outside, 'repo');
  const links = {
    linked: '../shared',
    again: 'z',
    loop: '.',
    up: '..',
    gone: 'absent',
    'gone.yaml': 'absent',
    'null.yaml': '/dev/null',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  const { manifests, errors, notes } = await readManifests([folder]);
  const relative = ({ file }) => file.slice(folder.length + 1);
  t.strictSame(manifests.map(relative), ['z/class.yaml', 'linked/class.yaml'], 'each folder is read once');
  t.strictSame(errors.map(relative), ['gone.yaml', 'null.yaml']);
  t.match(notes, [{ message: 'leads to a folder above it' }, { message: /lead nowhere: .*gone$/ }]);
});

await t.test('an unreadable folder hides nothing else', async (t) => {
  const folder = tempFolder({ 'a/class.yaml': CLASS, 'b/class.yaml': CLASS });
  chmodSync(folder, 0o755);
  chmodSync(join(folder, 'a'), 0);
  // Permissions do not bind root.
  const isRoot = process.geteuid() === 0;
  if (isRoot) process.seteuid(65534);
  const { manifests, errors } = await readManifests([folder]).finally(() => isRoot && process.seteuid(0));
  chmodSync(join(folder, 'a'), 0o755);
  t.strictSame(errors, [{ file: join(folder, 'a'), message: 'permission denied' }]);
  t.match(manifests, [{ file: join(folder, 'b/class.yaml') }]);
});

await t.test('what cannot be read is named with its cause', async (t) => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`);
  for (const [content, line, cause] of [
    [Buffer.from(CLASS, 'utf16le'), 1, 'UTF-16 without a byte order mark'],
    [CLASS.replace('runc', '"{{ .Values.a | default "b" }}"'), 5, 'unrendered template'],
    [`${CLASS}a: "{{ $labels.pod }}"\n b: c`, 7, 'not valid YAML'],
    [CLASS.replace('runc', '{{ .Values.handler }}'), 5, 'unrendered template'],
    [`{{- if .Values.on }}\n${CLASS}{{- end }}\n`, 1, 'unrendered template'],
    [CLASS.replace('  name', '\tname'), 4, 'tab'],
    [CLASS.replace('name: a', 'name: a\n  annotations: {runtimefit.dev/windows-build: 1809}'), 5, 'the number 1809'],
    [CLASS.replace('node.k8s.io/v1', 'v1'), 1, 'Write "apiVersion: node.k8s.io/v1"'],
    ...['Node.K8s.io/v1', 'node.k8s.io/V1', 'node.k8s.io/v1.', 'node.k8.io/v1', 'ｎｏｄｅ.k8s.io/v1'].map((typed) => [
      CLASS.replace('node.k8s.io/v1', typed),
      1,
      `Kubernetes has no "RuntimeClass" in "${typed}"`,
    ]),
    ...['runtimeclass', 'RuntimeClass.', 'RuntimeClas', 'ＲuntimeClass'].map((typed) => [
      CLASS.replace('RuntimeClass', typed),
      2,
      'and "kind: RuntimeClass"',
    ]),
    ['apiVersion: v1\nkind: list\nitems: []', 2, 'Write "kind: List"'],
    [CLASS.replace('kind: ', 'kind:\u00a0'), 3, 'no-break spaces'],
    [`\`\`\`yaml\n${CLASS}\`\`\`\n`, 1, 'Markdown'],
    [CLASS.replace('kind', 'Kind'), 1, 'has no kind'],
    [CLASS.replace('apiVersion', 'apiversion'), 1, 'this "RuntimeClass" has no apiVersion'],
    [bomb.join('\n'), 1, 'aliases expand to over 1000000 values'],
    ['a: &a [*a]', 1, 'an anchor contains itself'],
    ['['.repeat(100_000), 1, 'not valid YAML'],
  ]) {
    const { errors } = await readBytes(content);
    t.strictSame([errors.length, errors[0]?.line], [1, line], cause);
    t.match(errors[0]?.message, cause);
  }
});

await t.test('a file over 64 MiB, a missing one or a broken document hides nothing else', async (t) => {
  const folder = tempFolder({
    'big.yaml': '',
    'deep/ok.yml': `a: [\n---\n${CLASS}`,
    '.hidden/x.yaml': '[',
    'x.txt': '[',
  });
  truncateSync(join(folder, 'big.yaml'), 64 * 2 ** 20 + 1);
  const input = await readManifests([join(folder, 'absent'), folder]);
  t.strictSame(objectsIn(input), [OBJECT]);
  t.equal(input.errors.length, 3);
  t.match(input.errors, [{ message: 'no such file' }, { message: 'over 64 MiB' }, { message: 'not valid YAML' }]);
});

await t.test('lines', async (t) => {
  const text = `a: 1\r\n---\r\nkind: List\r\nitems:\r\n- kind: Pod\r\n  apiVersion: v1\r\n  spec:\r\n    containers:\r\n    - name: a\r\n    - name: b\r\n      image:\r\n        x\r\n`;
  const [manifest] = parseManifests(text, 'f').manifests;
  t.equal(manifest.lineOf([]), 5);
  t.equal(manifest.lineOf(['spec', 'containers', 1, 'image']), 11);
  t.equal(manifest.lineOf(['spec', 'nodeSelector', 'absent']), 7, 'of the nearest thing around it');
});

await t.test('YAML means to us what it means to kubectl', needs('kubectl'), async (t) => {
  const scalars =
    `y N yes No on OFF tRue ~ null Null 1809 0777 0o17 08 0x1F 0b11 1_000 +1 -0 1. .5 1e3 1E+3 10.0 10.0.17763
    1:30 2026-12-25 2026-12-25T10:00:00Z 20H2 = << "1809" 'on' "\\u00e9\\t" é`.split(/\s+/);
  const values = [
    ...scalars,
    '!!str 1809',
    '!custom text',
    '!!binary aGk=',
    '{a: 1, a: 2}',
    '{1: a, on: b}',
    '[&x {a: 1, b: 1}, {<<: *x, a: 2}, {a: 2, <<: *x}, {<<: [*x, {a: 3, c: 3}]}]',
    '[a,\nb]',
    '"a\nb"',
    '|-\n    a\n     b\n',
    '>\n    a\n    b\n',
    'a # b',
    '{__proto__: {a: 1}, constructor: 2}',
  ];
  for (const value of values) {
    const input = `apiVersion: example.com/v1\nkind: Sample\nmetadata: {name: a}\nspec:\n  value: ${value}\n`;
    const { stdout, stderr } = await run('kubectl', ['label', '--local', '-f', '-', '-o', 'json', 'a=b'], { input });
    const [ours] = parseDocuments(input);
    t.strictSame(
      JSON.parse(JSON.stringify(ours.value?.spec ?? ours)),
      stdout ? JSON.parse(stdout).spec : stderr,
      value,
    );
  }
});
