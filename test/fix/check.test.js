// `check --fix` and `--fix-dry-run`.
import assert from 'node:assert/strict';
import { chmodSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import t from 'tap';
import { changeOf, revise } from '#dist/fix/revision.js';
import { fixManifests } from '#dist/fix/fix.js';
import { parseManifests, readManifests } from '#dist/manifests/read.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, OS, PROCESS, affinity, node, plain, pod, runtimeClass, workload } from '../support/objects.js';
import { must, runtimefit, tempFile, tempFolder } from '../support/process.js';
import { SEED } from '../support/property.js';
import { chartFile, checkIn, verdicts, yaml } from '../support/repository.js';
import { styles, written } from '../support/styles.js';

const CLASS = runtimeClass('windows-2022', PROCESS, { build: '2022' });
const state = [tempFile('cluster.yaml', yaml(node('l'), node('a', 2019), node('b', 2022), CLASS))];
const config = tempFile('config.yaml', 'mode: no-webhook');
const TYPO = yaml(runtimeClass('a', 'runhcs-wcow-proces'));
const MENDED = yaml(runtimeClass('a', PROCESS));

const read = (folder, file) => readFileSync(join(folder, file), 'utf8');
const objectsOf = (text) => parseManifests(text, 'a').manifests.map(({ object }) => object);
const notesOf = ({ notes }) => notes.map(({ message }) => message).join('\n');

/** Fixes one file, and returns its text with the report. */
async function fix(text, settings) {
  const folder = tempFolder({ 'a.yaml': text });
  const report = await checkIn(folder, ['a.yaml'], { state, fix: true, ...settings });
  return { report, folder, text: read(folder, 'a.yaml') };
}

const OLDER = [BUILD, 'NotIn', ...[14393, 17763, 18362, 18363, 19041, 19042].map((build) => `10.0.${build}`)];
const cases = fc
  .record({
    kind: fc.constantFrom('Pod', 'Deployment', 'StatefulSet', 'DaemonSet', 'CronJob'),
    className: fc.constantFrom('windows-2022', 'windwos-2022'),
    nodeSelector: fc.constantFrom(undefined, { 'kubernetes.io/arch': 'amd64' }),
    term: fc.constantFrom([], [['kubernetes.io/hostname', 'Exists']]),
  })
  .map(({ kind, className, nodeSelector, term }) => {
    const make = (name, spec) => (kind === 'Pod' ? pod('a', name, spec) : workload(kind, 'a', name, spec));
    return make(className, { nodeSelector, affinity: term.length > 0 ? affinity(term) : undefined });
  });

/** The object as it should be: on the class's nodes by the class's right name, and the same in all else. */
function intended(object, builds) {
  const copy = plain(object);
  const { spec } = copy.spec.jobTemplate?.spec.template ?? copy.spec.template ?? copy;
  spec.runtimeClassName = 'windows-2022';
  spec.nodeSelector = { ...spec.nodeSelector, [OS]: 'windows' };
  spec.affinity = affinity([...(spec.affinity ? [['kubernetes.io/hostname', 'Exists']] : []), builds]);
  return copy;
}

await t.test('workloads in any style become the intended objects, and their other lines stay', async (t) => {
  const inputs = fc.tuple(fc.array(cases, { minLength: 1, maxLength: 3 }), styles);
  const property = fc.asyncProperty(inputs, async ([workloads, style]) => {
    const untouched = pod('fine', undefined, { nodeSelector: { [OS]: 'linux' } });
    const before = written([...workloads, untouched], style);
    fc.pre(parseManifests(before, 'a').errors.length === 0);
    const folder = tempFolder({ 'a.yaml': before });
    const run = (settings) => checkIn(folder, ['a.yaml'], { state, config, ...settings });

    const { diff } = await run({ fixDryRun: true });
    assert.equal(read(folder, 'a.yaml'), before);
    assert.deepEqual(verdicts(await run({ fix: true })), []);
    const after = read(folder, 'a.yaml');
    assert.deepEqual(objectsOf(after), [...workloads.map((each) => intended(each, OLDER)), untouched]);
    assert.equal(applyPatch(before, diff, { autoConvertLineEndings: false }), after);
    assert.equal((await run({ fixDryRun: true })).diff, '', 'a second run changes nothing');

    // In block style, whole lines are added. Between brackets, a line may gain text too.
    const pieces = (text) =>
      text.replaceAll('windwos', 'windows').split(style.syntax === 'block' ? style.lineBreak : '');
    const left = pieces(after).values();
    for (const piece of pieces(before)) assert.ok(advanceTo(left, piece), `${piece} is lost:\n${after}`);
    assert.deepEqual([...new Set(after.match(/\r\n|\r|\n/g))], [...new Set(before.match(/\r\n|\r|\n/g))]);
  });
  await t.resolves(
    fc.assert(property, { seed: SEED, numRuns: Number(process.env.PROPERTY_RUNS ?? 120), includeErrorInReport: true }),
  );
});

function advanceTo(iterator, wanted) {
  for (let next = iterator.next(); !next.done; next = iterator.next()) if (next.value === wanted) return true;
  return false;
}

await t.test('the report is for what remains, at its new lines', async (t) => {
  const rest = `${yaml(runtimeClass('b', 'runsc'))}---\na: 1\n`;
  const { report, folder } = await fix(`${yaml(pod('p', 'windows-2022'))}---\n${rest}`, { config });
  const again = await checkIn(folder, ['a.yaml'], { state, config });
  t.ok(again.findings.length > 0);
  t.strictSame(verdicts(report), verdicts(again));
  t.strictSame(report.notes, [...again.notes, { file: 'a.yaml', message: 'fixed 1 finding' }]);
});

await t.test('by default, placing pods is left to the webhook', async (t) => {
  const before = yaml(workload('Deployment', 'web', 'windows-2022'));
  const { report, text } = await fix(before);
  t.equal(text, before);
  t.match(notesOf(report), /left 1 workload to the webhook.*mode: no-webhook/);
});

await t.test('where nothing places pods, a placement is a warning, and has edits unless it is a guess', async (t) => {
  const objects = [
    pod('classed', 'windows-2022'),
    pod('classless', undefined, { os: { name: 'windows' } }),
    pod('tagged', undefined, { image: 'app:ltsc2022' }),
    pod('silent'),
    pod('conflicting', 'windows-2022', { nodeSelector: { [OS]: 'linux' } }),
  ];
  const folder = tempFolder({ 'a.yaml': yaml(...objects) });
  for (const [mode, conflict] of Object.entries({ 'no-webhook': 'deny', audit: 'warn' })) {
    const { findings } = await checkIn(folder, ['a.yaml'], { state, config: tempFile('config.yaml', `mode: ${mode}`) });
    t.strictSame(
      findings.map(({ name, action, rule, edits }) => [name, action, rule, edits !== undefined]),
      [
        ['classed', 'warn', 'pod-unpatched', true],
        ['classless', 'warn', 'pod-unpatched', true],
        ['tagged', 'warn', 'image-tag-mismatch', false],
        ['silent', 'warn', 'os-unselected', false],
        ['conflicting', conflict, 'pod-os-conflict', false],
      ],
      mode,
    );
  }
});

await t.test('a class is fixed before its pods', async (t) => {
  const both = (build) => [
    runtimeClass('a', PROCESS, { nodeSelector: { [BUILD]: build } }),
    pod('p', 'a', { nodeSelector: { [BUILD]: build } }),
  ];
  const { report, text } = await fix(yaml(...both('ltsc2019').reverse()));
  t.strictSame([objectsOf(text), verdicts(report)], [both(BUILDS[2019]).reverse(), []]);
});

await t.test('an edit that brings a denial is dropped, and the others stay', async (t) => {
  const job = { ...workload('CronJob', 'c', 'windwos-2022', { os: { name: 'linux' } }), apiVersion: 'batch/v1beta1' };
  const newer = { ...node('n'), status: { nodeInfo: { kubeletVersion: 'v1.34.3' } } };
  const own = await fix(yaml(job, newer));
  t.strictSame(objectsOf(own.text), [{ ...job, apiVersion: 'batch/v1' }, newer]);
  t.match(notesOf(own.report), 'CronJob c was not fixed, because the edit would bring a denial by pod-os-conflict');

  const before = yaml(
    runtimeClass('a', 'runhsc-lcow'),
    runtimeClass('b', 'runhs-wcw-process'),
    pod('p', 'b', { nodeSelector: { [OS]: 'linux' } }),
  );
  const other = await fix(before, { state: undefined });
  t.equal(other.text, before.replace('runhsc-lcow', 'runhcs-lcow'));
  t.match(
    notesOf(other.report),
    'RuntimeClass b was not fixed, because the edit would bring a denial by pod-os-conflict to its pods',
  );
});

await t.test('an edit that does not remove its finding is dropped', async (t) => {
  const file = tempFile('a.yaml', TYPO);
  const report = { notes: [], errors: [] };
  const edits = [{ op: 'replace', path: '/handler', value: 'other' }];
  const findings = async ([manifest]) => [{ rule: 'r', action: 'warn', kind: 'K', name: 'a', edits, manifest }];
  await fixManifests(
    (await readManifests([file])).manifests,
    { config: {}, findings, isBaselined: () => false },
    report,
    false,
  );
  t.equal(readFileSync(file, 'utf8'), TYPO);
  t.match(notesOf(report), 'because the edit would not remove the finding. Set handler to other');
});

await t.test('some findings are left, with the reason and the line to write', async (t) => {
  const advice = 'Set handler to runhcs-wcow-process';
  const allowing = TYPO.replace('name: a', 'name: a\n  annotations: {runtimefit.dev/allow: handler-typo}');
  const anchored = `${TYPO.replace('handler: ', 'handler: &h ')}overhead: {podFixed: {a: *h}}\n`;
  for (const [before, reason] of [
    [allowing, 'runtimefit.dev/allow allows its finding of handler-typo'],
    [anchored, 'an anchor shares the value with another place'],
  ]) {
    const { report, text } = await fix(before);
    t.equal(text, before);
    t.equal(notesOf(report), `RuntimeClass a was not fixed, because ${reason}. ${advice}`);
  }

  const folder = tempFolder({ 'a.yaml': TYPO });
  await checkIn(folder, ['a.yaml'], { writeBaseline: 'baseline' });
  const listed = await checkIn(folder, ['a.yaml'], { baseline: 'baseline', fix: true });
  t.match(notesOf(listed), `because the baseline lists its finding of handler-typo. ${advice}`);
  t.strictSame([read(folder, 'a.yaml'), listed.baselined], [TYPO, 1]);

  const piped = await runtimefit(['check', '-', '--fix', '--strict'], { input: TYPO });
  t.match(piped, { code: 1, stderr: `because it came from standard input. ${advice}` });
});

await t.test('what was rendered is not edited', needs('helm'), async (t) => {
  const folder = tempFolder({ 'Chart.yaml': chartFile('a'), 'templates/a.yaml': TYPO });
  t.match(notesOf(await checkIn(folder, ['.'], { render: true, fix: true })), 'because it was rendered. Set handler');
  t.equal(read(folder, 'templates/a.yaml'), TYPO);
});

await t.test('a file keeps its encoding, its mode and its links', async (t) => {
  const encodings = { 'bom.yaml': 'utf8', 'wide.yaml': 'utf16le' };
  const folder = tempFolder({ 'a.yaml': TYPO });
  for (const [file, encoding] of Object.entries(encodings))
    writeFileSync(join(folder, file), `\ufeff${TYPO}`, encoding);
  chmodSync(join(folder, 'a.yaml'), 0o640);
  symlinkSync('a.yaml', join(folder, 'link.yaml'));
  const { errors, findings } = await checkIn(folder, ['.'], { fix: true });
  t.strictSame([errors, findings], [[], []]);
  for (const [file, encoding] of Object.entries(encodings))
    t.equal(readFileSync(join(folder, file), encoding), `\ufeff${MENDED}`);
  t.strictSame([read(folder, 'link.yaml'), statSync(join(folder, 'a.yaml')).mode & 0o777], [MENDED, 0o640]);
});

await t.test('a file is left alone if it changed, and so is a document that would not read back', async (t) => {
  const tagged = 'apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nhandler: !!binary YQ==\n---\n';
  const folder = tempFolder({ 'a.yaml': TYPO, 'b.yaml': tagged + TYPO });
  const { manifests } = await readManifests([folder]);
  writeFileSync(join(folder, 'a.yaml'), `# new\n${TYPO}`);
  const changes = manifests.map((manifest) =>
    changeOf(manifest, [{ op: 'replace', path: '/handler', value: PROCESS }]),
  );
  const { errors, refused } = await revise(changes, false);
  t.match(errors, [{ file: 'a.yaml', message: 'it changed after it was read' }]);
  t.strictSame([...refused.keys()], [changes[1]]);
  t.strictSame([read(folder, 'a.yaml'), read(folder, 'b.yaml')], [`# new\n${TYPO}`, tagged + MENDED]);
});

await t.test('git applies the diff of a dry run', needs('git'), async (t) => {
  const filesOf = (text) => ({
    'a "b"\t\\é.yaml': `${text}# ##[error]\n`,
    'deep/bom.yaml': `\ufeff${text.trim().split('\n').slice(-1)}\n${text.trim().split('\n').slice(0, -1).join('\n')}\n`,
    'crlf.yaml': `${text}---\n${text}`.replaceAll('\n', '\r\n'),
    'unended.yaml': text.trim(),
  });
  const cwd = tempFolder(filesOf(TYPO));
  symlinkSync('crlf.yaml', join(cwd, 'alias.yaml'));
  const { code, stdout, stderr } = await runtimefit(['check', cwd, '--fix-dry-run', '--strict'], { cwd });
  t.match({ code, stderr }, { code: 0, stderr: /the diff fixes 2 findings[^]*0 denials, 0 warnings/ });
  t.equal(read(cwd, 'unended.yaml'), TYPO.trim());
  await must('git', ['apply'], { cwd, input: stdout });
  for (const [file, text] of Object.entries(filesOf(MENDED))) t.equal(read(cwd, file), text, file);
});
