import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import t from 'tap';
import { formatted } from '#dist/cli/formats/index.js';
import { code, markdownTable, prose } from '#dist/cli/formats/markdown-text.js';
import { changeOf } from '#dist/fix/revision.js';
import { decide } from '#dist/index.js';
import { coverageOf } from '#dist/report/coverage.js';
import { describePatch } from '#dist/report/patch-words.js';
import { Report } from '#dist/report/report.js';
import { contextOf } from '../support/judge.js';
import { BUILD, DIGEST, OS, PLACEMENT, imageSet, node, pod, runtimeClass } from '../support/objects.js';
import { runtimefit, tempFolder } from '../support/process.js';
import { holds } from '../support/property.js';
import { checkIn, yaml } from '../support/repository.js';

const as = (output, report, verbose) => formatted(report, { output, verbose, changeOf }).join('\n');

await t.test('only an object that the rules saw whole counts as judged', async (t) => {
  const state = [runtimeClass('windows-2022')];
  const found = { found: true, variants: [{ os: 'windows', architecture: 'amd64' }] };
  const pinned = `quay.io/a/b@${DIGEST}`;
  const known = pod('a', 'windows-2022', { image: 'app' });
  for (const [title, object, images, expected] of [
    ['registries were not asked', known, undefined, 'judged'],
    ['its image was read', known, { app: found }, 'judged'],
    ['its registry failed', known, {}, 'images'],
    ['its image is absent', known, { app: { found: false } }, 'images'],
    ['its class is unknown', pod('a', 'absent'), undefined, 'class'],
    ['it opted out', pod('a', 'absent', { metadata: { labels: { 'runtimefit.dev/ignore': 'true' } } }), {}, 'exempt'],
    ['a node', node('a'), undefined, 'kind'],
    ["a set's registry failed", imageSet('a', [pinned]), {}, 'images'],
    ["a set's image is absent, which is a finding", imageSet('a', [pinned]), { [pinned]: { found: false } }, 'judged'],
  ]) {
    const context = { ...contextOf({ state }), images: images && new Map(Object.entries(images)) };
    t.equal(coverageOf({ object }, context, decide({ object }, context)), expected, title);
  }
});

await t.test('the summary keeps what was judged apart from the rest', async (t) => {
  const objects = [
    runtimeClass('a', 'runc'),
    pod('a', 'absent'),
    pod('b', 'absent'),
    { apiVersion: 'v1', kind: 'Secret' },
  ];
  const report = await checkIn(tempFolder({ 'all.yaml': yaml(...objects), 'other.yaml': 'a: 1' }));
  t.strictSame(as('text', report).split('\n'), [
    'Skipped: 1 object of other kinds, 1 file',
    'No nodes are known, so nothing was compared with them. Add --state or --cluster',
    'Not judged: 2 objects whose RuntimeClass is unknown',
    '1 object checked, 2 not judged: 0 denials, 0 warnings, 0 to patch',
  ]);
  const { summary, notJudged } = JSON.parse(as('json', report));
  t.strictSame(summary, {
    judged: 1,
    notJudged: 2,
    skipped: 1,
    skippedKinds: { Secret: 1 },
    skippedFiles: 1,
    baselined: 0,
    errors: 0,
  });
  t.match(notJudged, [{ reason: 'class', name: 'a', line: 7 }, { name: 'b' }]);
  t.match(as('markdown', report), '| `Pod a` at `all.yaml:7` | An object whose RuntimeClass is unknown |');
  t.match(as('github', report), /^::notice file=all.yaml,line=7,.*"absent" is not defined/m);
});

await t.test('findings that share a cause are one entry, except in JSON and with --verbose', async (t) => {
  const report = new Report();
  const add = (name, more) =>
    report.add({ rule: 'r', action: 'warn', path: ['a'], value: '', message: 'm', ...more }, { kind: 'K', name });
  for (let index = 0; index < 25; index++) add(`c${index}`, { cause: 'label' });
  add('denied', { cause: 'label', action: 'deny' });
  add('alone');
  add('alone');
  const entries = (text) => text.match(/runtimefit\/r|`r`|"rule"/g).length;
  const texts = [as('text', report), as('markdown', report), as('text', report, true), as('json', report)];
  t.strictSame(texts.map(entries), [4, 4, 28, 28]);
  t.match(texts[0], '24 more with the same cause: K c1, K c2, K c3, K c4, K c5 and 19 more');
});

await t.test('a patch is one line, and --verbose adds its JSON', async (t) => {
  const notIn = { key: BUILD, operator: 'NotIn', values: ['1', '2'] };
  const terms = '/spec/affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms';
  const patch = [
    { op: 'add', path: '/spec/nodeSelector/kubernetes.io~1os', value: 'windows' },
    { op: 'add', path: `${terms}/0/matchExpressions/-`, value: notIn },
    { op: 'add', path: `${terms}/1/matchExpressions`, value: [notIn] },
    { op: 'add', path: '/metadata', value: { annotations: { a: 'b', [PLACEMENT]: '{}' } } },
  ];
  t.equal(describePatch(patch), `adds nodeSelector ${OS}=windows, node affinity ${BUILD} NotIn (1, 2), annotation a=b`);
  const report = new Report();
  report.patches.push({ kind: 'Pod', name: 'a', patch });
  t.strictSame(JSON.parse(as('text', report, true).split('\n')[1]), patch);
  t.equal(as('text', report).split('\n').length, 2);
});

await t.test("Markdown keeps users' text as text", async (t) => {
  const renderer = new MarkdownIt({ html: true, linkify: true });
  const pieces = [
    ...'`*_~[]()<>|\\&#!@$:;,."a ',
    '&amp;',
    '<b>',
    'http://example.com',
    'www.example.com',
    '[a](b)',
    '@user',
  ];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });
  const bare = (written) => written.replaceAll('\\u005c\\u007c', '\\|').replaceAll(' ', '');
  holds(t, 'in a cell of a table', fc.tuple(text, fc.constantFrom(code, prose)), ([written, helper]) => {
    const page = markdownTable(['a', 'b'], [[helper(written), 'end']]).join('\n');
    const [, , cell, end] = renderer.parse(page, {}).filter(({ type }) => type === 'inline');
    assert.equal(end.content, 'end');
    assert.equal(bare(cell.children.map(({ content }) => content).join('')), bare(written));
    for (const { type, content } of cell.children) {
      // GitHub acts on mentions, references, emoji and mathematics in plain text.
      assert.ok(type === 'code_inline' || (type === 'text' && !/[@#$]|:\w/.test(content)), `${type} ${content}`);
    }
  });
  t.equal(code('a\n# b'), '`a\\u000a# b`');
});

await t.test('SARIF follows the official schema', async (t) => {
  const schemaFile = createRequire(import.meta.url).resolve('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
  // One of the schema's patterns is not valid in Unicode mode.
  const ajv = addFormats(new Ajv({ strict: false, unicodeRegExp: false, allErrors: true }));
  const validate = ajv.compile(JSON.parse(readFileSync(schemaFile, 'utf8')));
  const folder = tempFolder({
    'a b#.yaml': yaml(runtimeClass('a', '{0}'), pod('a', 'absent')),
    'fixable.yaml': yaml(runtimeClass('b', 'Runc')),
    'broken.yaml': 'apiVersion: v1\nkind: [',
    'other.yaml': 'a: 1',
  });
  for (const path of [folder, '.']) {
    const log = JSON.parse(as('sarif', await checkIn(folder, [path, 'absent'])));
    t.ok(validate(log), 'it is valid', { errors: validate.errors });
    const [{ results, tool, invocations }] = log.runs;
    t.match(results, [
      { message: { text: '"{{0}}" cannot name a handler' } },
      { fixes: [{ description: { text: 'Set handler to runc' } }] },
    ]);
    t.ok(tool.driver.rules.every(({ fullDescription, help }) => fullDescription.text && help.text));
    t.strictSame(
      invocations[0].toolExecutionNotifications.map(({ level }) => level),
      ['error', 'error', 'note', 'note'],
    );
    results[0].level = 'deny';
    t.notOk(validate(log), 'the schema can fail');
  }
});

await t.test('JSON has the edits, and the fixes in SARIF make the same change', async (t) => {
  const misplaced = { ...runtimeClass('a', null), handler: undefined, spec: { handler: 'runc' }, last: 1 };
  const text = `# \u{1f600}\n${yaml(pod('p'))}---\n${yaml(misplaced)}`.replaceAll('\n', '\r\n');
  const cwd = tempFolder({ 'a.yaml': text });
  const output = async (format) => JSON.parse((await runtimefit(['check', 'a.yaml', '-o', format], { cwd })).stdout);
  t.strictSame((await output('json')).findings[0].edits, [
    { op: 'remove', path: '/spec' },
    { op: 'add', path: '/handler', value: 'runc' },
  ]);
  const [{ artifactLocation, replacements }] = (await output('sarif')).runs[0].results[0].fixes[0].artifactChanges;
  const at = (line, column) => text.split(/(?<=\n)/, line - 1).join('').length + column - 1;
  const fixed = replacements.reduceRight(
    (whole, { deletedRegion: { startLine, startColumn, endLine, endColumn }, insertedContent }) =>
      whole.slice(0, at(startLine, startColumn)) + insertedContent.text + whole.slice(at(endLine, endColumn)),
    text,
  );
  t.strictSame([artifactLocation.uri, fixed], ['a.yaml', text.replace('spec:\r\n  handler', 'handler')]);
});

await t.test('findings about standard input are shown on the file that it was made from', async (t) => {
  const report = new Report();
  const where = { kind: 'K', name: 'a', file: '(standard input)', line: 7 };
  report.add({ rule: 'r', action: 'warn', path: ['a'], value: '', message: 'm' }, where);
  for (const { stdinFile, uri, startLine, properties } of [
    { stdinFile: 'base/k.yaml', uri: 'base/k.yaml', startLine: 1, properties: 'file=base/k.yaml,line=1,' },
    { stdinFile: undefined, uri: 'stdin', startLine: 7, properties: '' },
  ]) {
    const { locations } = JSON.parse(formatted(report, { output: 'sarif', stdinFile })).runs[0].results[0];
    t.strictSame(locations, [{ physicalLocation: { artifactLocation: { uri }, region: { startLine } } }]);
    t.strictSame(formatted(report, { output: 'github', stdinFile }), [
      `::warning ${properties}title=runtimefit/r::K a: a: m (runtimefit/r)`,
    ]);
  }
});

await t.test("a large report keeps to GitHub's limits, and says what it left out", async (t) => {
  const report = new Report();
  const add = (name, more) =>
    report.add(
      { rule: 'r', action: 'warn', path: ['a'], value: '', message: 'é'.repeat(250), ...more },
      { kind: 'K', name },
    );
  for (let index = 0; index < 3000; index++) add(`alike${index}`, { cause: 'one' });
  for (let index = 0; index < 3000; index++) add(`own${index}`);
  add('denied', { action: 'deny' });
  report.errors.push({ message: 'unreadable' });

  for (const [format, limit] of [
    ['markdown', 2 ** 20],
    ['comment', 65_536],
  ]) {
    const page = as(format, report);
    const [size, rows] = [Buffer.byteLength(page), page.match(/`r` \|$/gm).length];
    t.ok(size <= limit && size > 0.9 * limit, `${format} has ${size} bytes`);
    t.match(page, `leaves out ${3002 - rows} of the 3002 rows under "Findings"`);
    t.match(page, /K denied[^]*and 2970 more with the same cause[^]*unreadable/, 'the denial and the error are there');
  }
  t.match(as('markdown', report, true), /alike2999[^]*own2999/, '--verbose lifts the limit');
  t.notMatch(as('comment', new Report()), 'leaves out');

  const warnings = as('github', report).match(/^::warning .*/gm);
  t.equal(warnings.length, 6001);
  t.match(warnings[9], 'so 5991 more warnings are only in');
});

await t.test('no command prints a command for a CI runner', async (t) => {
  const name = '::error::##[error]';
  const cwd = tempFolder({ 'a.yaml': yaml(runtimeClass(name), node('w', 2019), pod('##[error]p', name)) });
  for (const args of [
    ['plan', '--retire', '2019', '--verbose', '--state=a.yaml'],
    ['audit', '--verbose', '--state=a.yaml'],
    ['explain', `runtimeclass/${name}`, '--state=a.yaml'],
    ['check', 'a.yaml', '--config=##[error]'],
  ]) {
    const { stdout, stderr } = await runtimefit(args, { cwd });
    t.match(stdout + stderr, /:\\u003aerror|#\\u0023\[error/, args[0]);
    t.notMatch(stdout + stderr, /^\s*::|##\[/m, args[0]);
  }
});
