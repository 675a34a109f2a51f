import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parseManifests, readManifests } from '#dist/manifests/read.js';
import { parseDocuments } from '#dist/manifests/yaml.js';
import { needs } from '../support/needs.js';
import { list, runtimeClass } from '../support/objects.js';
import { run, tempFolder } from '../support/process.js';

const CLASS = 'apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata:\n  name: a\nhandler: runc\n';
const OBJECT = runtimeClass('a', 'runc');
const objectsIn = ({ manifests }) => manifests.map(({ object }) => object);
const readBytes = (content) => readManifests([join(tempFolder({ 'f.yaml': content }), 'f.yaml')]);

await t.test('a file as people save it reads as a clean one', async (t) => {
  const forms = {
    BOM: `\ufeff${CLASS}`,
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
  t.equal(parseManifests(`${JSON.stringify(OBJECT)}\n`.repeat(3), 'f').manifests.length, 3, 'a stream of JSON');
});

await t.test('what cannot be read is named with its cause', async (t) => {
  const bomb = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`);
  for (const [content, line, cause] of [
    [Buffer.from(`\ufeff${CLASS}`, 'utf16le'), undefined, 'PowerShell writes UTF-16'],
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
    [CLASS.replace('kind: ', 'kind:\u00a0'), 3, 'no-break spaces'],
    [`\`\`\`yaml\n${CLASS}\`\`\`\n`, 1, 'Markdown'],
    [CLASS.replace('kind', 'Kind'), 1, 'has no kind'],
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
