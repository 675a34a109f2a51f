// Tests each way in which the project reaches a user: as a tarball, a git URL, an image and a fresh clone.
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';
import t from 'tap';
import { needs } from './support/needs.js';
import { pod, review } from './support/objects.js';
import { ROOT, must, run, start, tempFolder, until } from './support/process.js';
import { serve } from './support/server.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const FAULTY = join(ROOT, 'examples/rejected/handler.yaml');
// npm needs the user's own settings and cache, but not those of the `npm test` that we run under.
const npmEnv = {
  HOME: homedir(),
  npm_config_prefer_offline: 'true',
  npm_config_local_prefix: undefined,
  // Measuring the coverage of npm and tsc would take minutes.
  NODE_V8_COVERAGE: '',
};
const npm = (args, cwd) => must('npm', [...args, '--no-audit', '--no-fund'], { cwd, env: npmEnv });

/** The working tree as a repository of its own, with nothing installed or built. */
async function freshClone() {
  const clone = tempFolder();
  const files = await must('git', [
    '-c',
    'safe.directory=*',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ]);
  for (const file of files.split('\0').filter(Boolean)) cpSync(join(ROOT, file), join(clone, file));
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'test']])
    await must('git', args, { cwd: clone });
  return clone;
}

async function checkInstalled(t, source) {
  const project = tempFolder({ 'package.json': { type: 'module' } });
  await npm(['install', source], project);
  const env = { PATH: join(project, 'node_modules/.bin') + delimiter + process.env.PATH };
  t.equal(await must('runtimefit', ['--version'], { env }), `${version}\n`);
  t.match(await run('runtimefit', ['check', FAULTY], { env }), { code: 1, stdout: 'handler-invalid' });
  t.match(await run('kubectl', ['runtimefit', 'check', FAULTY], { env }), { code: 1, stdout: 'handler-invalid' });
  t.match(await must('kubectl', ['runtimefit', 'pin', '--help'], { env }), /Examples:\n {2}kubectl runtimefit pin /);
  return project;
}

await t.test('from a fresh clone', needs('git', 'kubectl', 'curl'), async (t) => {
  const clone = await freshClone();

  await t.test('npm install from git', (t) => checkInstalled(t, `git+file://${clone}`));

  await t.test('npm start sets itself up, and the request that it prints works', async (t) => {
    const started = start('npm', ['start', '--', '--port=0', '--ops-port=0'], {
      cwd: clone,
      env: npmEnv,
      asGroup: true,
    });
    t.teardown(() => started.stop('SIGINT'));
    const [line] = await until('a request to try', () => started.code ?? /curl .*\n/.exec(started.stdout), 600);
    const { response } = JSON.parse(await must('sh', ['-c', line], { cwd: clone }));
    t.match(response, { allowed: false, status: { message: 'handler-invalid' } });
    t.equal(await must('git', ['status', '--porcelain'], { cwd: clone }), '', 'git ignores the key');
  });

  await t.test('npm pack, and the typed library', async (t) => {
    const packed = tempFolder();
    await npm(['pack', '--pack-destination', packed], clone);
    const project = await checkInstalled(t, join(packed, readdirSync(packed)[0]));
    const dist = join(project, 'node_modules/runtimefit/dist');
    t.notOk(existsSync(join(dist, '.tsbuildinfo')), "the compiler's cache is left out");
    const { sourcesContent } = JSON.parse(readFileSync(join(dist, 'index.js.map'), 'utf8'));
    t.strictSame(sourcesContent, [readFileSync(join(clone, 'src/index.ts'), 'utf8')], 'a source map has its source');
    const [, example] = /```ts\n([^]*?)```/.exec(readFileSync(join(ROOT, 'docs/commands.md'), 'utf8'));
    writeFileSync(join(project, 'use.ts'), example);
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await must(process.execPath, [tsc, '--strict', '--module', 'nodenext', 'use.ts'], { cwd: project });
    t.match(await must(process.execPath, ['use.js'], { cwd: project }), /^true[^]*10\.0\.20348/);
  });
});

await t.test("the Dockerfile's own steps and entry point, with a folder for each stage", needs(), async (t) => {
  const sent = readFileSync(join(ROOT, '.dockerignore'), 'utf8').match(/(?<=^!).*/gm);
  const context = tempFolder();
  for (const path of sent) cpSync(join(ROOT, path), join(context, path), { recursive: true });
  const stages = new Map();
  const settings = {};
  let app;
  for (const [, instruction, rest] of readFileSync(join(ROOT, 'Dockerfile'), 'utf8').matchAll(/^([A-Z]+) (.*)$/gm)) {
    const words = rest.split(' ');
    settings[instruction] = rest;
    if (instruction === 'FROM') stages.set(`--from=${words[2]}`, (app = tempFolder()));
    if (instruction === 'RUN') await must('sh', ['-c', rest], { cwd: app, env: npmEnv });
    if (instruction !== 'COPY') continue;
    const from = stages.has(words[0]) ? stages.get(words.shift()) : context;
    const target = join(app, words.pop());
    if (target.endsWith('/')) mkdirSync(target, { recursive: true });
    for (const source of words) {
      const destination = target.endsWith('/') ? target + basename(source) : target;
      cpSync(join(from, source.replace('/app/', '')), destination, { recursive: true, verbatimSymlinks: true });
    }
  }
  t.match(settings, { WORKDIR: '/app', USER: /^[1-9]\d*:\d+$/, ARG: 'node:24' });
  const entry = new RegExp(`^\\w+:x:${settings.USER}:`, 'm');
  t.match(readFileSync(join(app, 'etc/passwd'), 'utf8'), entry, 'the runtime can look up the group of the user');
  t.notOk(readdirSync(join(app, 'node_modules')).includes('typescript'), 'no development package is left');
  const main = JSON.parse(settings.ENTRYPOINT)[1].replace('/app', app);
  const server = await serve(['--state=examples/cluster'], { main });
  t.teardown(() => server.stop());
  t.ok((await server.post('/mutate', review(pod('p', 'windows-2022')))).json.response.patch);
  t.match(
    await run(process.execPath, [main, 'audit']),
    { code: 2, stderr: 'no kubeconfig' },
    'the cluster client loads',
  );
});
