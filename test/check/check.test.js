import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import t from 'tap';
import { CORPUS, needs } from '../support/needs.js';
import { BUILD, BUILDS, OS, list, pod, runtimeClass, workload } from '../support/objects.js';
import { COMMAND, ROOT, inParallel, must, run, runtimefit, tempFolder } from '../support/process.js';

const STATE = ['--state', 'examples/cluster'];

async function checkJson(args, options) {
  const result = await runtimefit(['check', '-o', 'json', ...args], options);
  return { ...result, ...JSON.parse(result.stdout) };
}

await t.test('a folder, as text', async (t) => {
  const { code, stdout } = await runtimefit(['check', 'examples/accepted', 'examples/rejected', ...STATE]);
  t.equal(code, 1);
  t.match(stdout, 'examples/rejected/typo.yaml:6: deny RuntimeClass windows-typo\n  handler: no node has');
  t.match(
    stdout,
    `patch each pod of Deployment web: adds nodeSelector ${OS}=windows, nodeSelector ${BUILD}=${BUILDS[2022]}, annotation`,
  );
  t.match(stdout, /\n8 objects checked: 4 denials, 1 warning, 3 to patch\n$/);
  t.notMatch(stdout, '\u001b', 'no colour in a pipe');
});

await t.test('colour on a terminal, unless NO_COLOR is set', needs('script'), async (t) => {
  const line = `'${process.execPath}' '${COMMAND}' check examples/rejected/handler.yaml`;
  const onTerminal = (env) =>
    run('script', ['-qec', line, '/dev/null'], { env: { TERM: 'xterm', CI: undefined, ...env } });
  t.match((await onTerminal({ NO_COLOR: undefined })).stdout, '\u001b[31mdeny');
  t.notMatch((await onTerminal({ NO_COLOR: '1' })).stdout, '\u001b[31m');
});

await t.test('JSON, from standard input, where the input is the state', async (t) => {
  const items = [workload('Job', 'j', 'windows-2022'), runtimeClass('windows-2022'), runtimeClass('a', 'B')];
  const { code, findings, patches } = await checkJson(['-', '-n', 'shop'], { input: JSON.stringify(list(items)) });
  t.equal(code, 1);
  t.strictSame(findings, [
    {
      rule: 'handler-invalid',
      action: 'deny',
      kind: 'RuntimeClass',
      namespace: null,
      name: 'a',
      field: 'handler',
      message: '"B" cannot name a handler, which is at most 63 lower-case letters, digits and inner "-". Use "b"',
      file: '(standard input)',
      line: 1,
    },
  ]);
  t.match(patches, [{ kind: 'Job', namespace: 'shop', name: 'j', patch: [{ op: 'add', path: '/spec/nodeSelector' }] }]);
});

await t.test('exit codes', async (t) => {
  const folder = tempFolder({ 'broken.yaml': 'a: [', 'config.yaml': 'mode: audit' });
  for (const [args, code] of [
    [['examples/accepted', ...STATE], 0],
    [['examples/accepted', '--strict', ...STATE], 1],
    [['examples/cluster', '--strict', ...STATE], 0],
    [['examples/rejected', '--config', join(folder, 'config.yaml')], 0],
    [['absent.yaml'], 2],
    [['examples', '--output', 'xml'], 2],
    [['examples', '--cluster', ...STATE], 2],
    [[], 2],
  ]) {
    t.equal((await runtimefit(['check', ...args])).code, code, args.join(' '));
  }
  const both = await checkJson([join(folder, 'broken.yaml'), 'examples/rejected/handler.yaml']);
  t.match(both, { code: 2, stderr: 'not valid YAML', findings: [{ rule: 'handler-invalid' }] });
});

await t.test('an undefined class is noted, and an unrelated kind passes silently', async (t) => {
  const input = JSON.stringify(list([pod('a', 'absent'), pod('b', 'absent'), { apiVersion: 'v1', kind: 'Secret' }]));
  const { code, stderr, findings } = await checkJson(['-', '--strict'], { input });
  t.strictSame([code, findings], [0, []]);
  t.match(stderr, /^note: [^\n]*the class "absent" is not defined[^\n]*\n$/);
});

await t.test('a class that the state has is an update', async (t) => {
  const { findings } = await checkJson(['-', ...STATE], { input: JSON.stringify(runtimeClass('gvisor', 'runc')) });
  t.equal(findings[0].rule, 'handler-changed');
});

await t.test("SARIF and GitHub annotations keep a file's name and a value as text", async (t) => {
  const cwd = tempFolder({ 'a b,c:%.yaml': `\n${JSON.stringify(runtimeClass('x\n::error::', '[100%](x)'))}` });
  const [{ tool, results }] = JSON.parse((await runtimefit(['check', '.', '-o', 'sarif'], { cwd })).stdout).runs;
  t.ok(tool.driver.rules.some(({ id }) => id === 'handler-invalid'));
  const physicalLocation = { artifactLocation: { uri: 'a%20b%2Cc%3A%25.yaml' }, region: { startLine: 2 } };
  t.match(results, [
    {
      ruleId: 'handler-invalid',
      level: 'error',
      message: { text: '\\[100%\\](x)' },
      locations: [{ physicalLocation }],
    },
  ]);
  const { stdout } = await runtimefit(['check', '.', '-o', 'github'], { cwd });
  t.match(stdout, /^::error file=a b%2Cc%3A%25\.yaml,line=2,title=runtimefit\/handler-invalid::.*100%25.*\n$/);
});

await t.test('the output of helm template and of kustomize', needs('helm', 'kubectl'), async (t) => {
  const manifest = readFileSync(join(ROOT, 'examples/rejected/handler.yaml'), 'utf8');
  const folder = tempFolder({
    'chart/Chart.yaml': 'apiVersion: v2\nname: a\nversion: 1.0.0',
    'chart/templates/class.yaml': manifest.replace('Runhcs_Process', '{{ .Values.handler }}'),
    'base/kustomization.yaml': 'resources: [class.yaml]',
    'base/class.yaml': manifest,
  });
  for (const input of [
    await must('helm', ['template', join(folder, 'chart'), '--set', 'handler=Runhcs_Process']),
    await must('kubectl', ['kustomize', join(folder, 'base')]),
  ]) {
    t.match(await checkJson(['-'], { input }), { code: 1, findings: [{ rule: 'handler-invalid' }] });
  }
  t.match(await checkJson([join(folder, 'chart/templates/class.yaml')]), {
    code: 2,
    stderr: 'class.yaml:5: this is an unrendered template',
  });
});

await t.test('piped Helm output points to its templates, and an empty pipe cannot pass', needs('helm'), async (t) => {
  const cwd = tempFolder({
    'charts/shop/Chart.yaml': 'apiVersion: v2\nname: shop\nversion: 1.0.0',
    'charts/shop/templates/class.yaml': `{{- if true }}\n${dump(runtimeClass('a', 'B'))}{{- end }}`,
  });
  const input = await must('helm', ['template', 'charts/shop'], { cwd });
  t.match((await checkJson(['-'], { input, cwd })).findings, [{ file: 'charts/shop/templates/class.yaml', line: 6 }]);
  t.match((await checkJson(['-'], { input })).findings, [{ file: /^shop\/templates\/class.yaml$/, line: 1 }]);
  t.match(await checkJson(['-', 'examples/cluster', '--strict'], { input: '---\n# Source: a\n' }), {
    code: 2,
    stderr: 'error: (standard input): it is empty',
  });
});

await t.test("a file's name or a value cannot be a command to a CI runner", async (t) => {
  const handler = '##[error]a ##vso[task.complete]';
  const manifest = runtimeClass('a', handler);
  const cwd = tempFolder({
    '::stop-commands::x.yaml': manifest,
    ' ::error::.yaml': manifest,
    '##[error].yaml': 'a: 1',
  });
  for (const format of ['text', 'markdown', 'json']) {
    const { stdout, stderr } = await runtimefit(['check', '.', '-o', format], { cwd });
    t.notMatch(stdout + stderr, /^\s*::|##(?:vso)?\[/m, format);
    t.match(stdout, '::stop-commands::x.yaml');
    if (format === 'json') t.match(JSON.parse(stdout).findings[0].message, handler, 'JSON keeps its meaning');
  }
});

await t.test('the corpus, each file alone', needs('data'), async (t) => {
  const suspect = ['warn handler-suspect'];
  const expected = {
    'pinnedimageset/api-no-digest.yaml': ['deny image-not-pinned'],
    'runtimeclass/k8s-docs-windows-2019-selects-2022.yaml': [...suspect, 'warn class-name-mismatch'],
    'runtimeclass/k8s-docs-windows-2019.yaml': suspect,
    'runtimeclass/eks-best-practices-windows-2022-docker.yaml': suspect,
    'runtimeclass/kep1301-windows-1809-docker.yaml': suspect,
    'runtimeclass/kep1301-windows-1903-default.yaml': suspect,
  };
  const files = readdirSync(CORPUS, { recursive: true }).filter((file) => file.endsWith('.yaml'));
  t.ok(Object.keys(expected).every((file) => files.includes(file)));
  await inParallel(files.length, 2, async (index) => {
    const file = files[index];
    const { findings, stderr, code } = await checkJson([join(CORPUS, file)]);
    const verdicts = findings.map(({ action, rule }) => `${action} ${rule}`);
    t.strictSame(verdicts, expected[file] ?? [], file);
    if (file.includes('misindented')) t.match({ code, stderr }, { code: 2, stderr: /\.yaml:\d+: not valid YAML/ });
    else t.equal(code, file.includes('no-digest') ? 1 : 0);
  });
});
