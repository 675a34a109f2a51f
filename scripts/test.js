// Runs tap on the given files and folders, or on every test. It first finds or installs the programs that those tests
// name in `needs(...)`, so unit tests wait for no Kubernetes. `--fast` leaves out the tests that run a control plane,
// and `--cluster` runs only those. Other flags go to tap, in the form `--name=value`.
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { CONTROL_PLANE, PROGRAMS, provideTools } from './tools.js';

function testsUnder(path) {
  if (!statSync(path).isDirectory()) return [path];
  return readdirSync(path, { recursive: true })
    .filter((name) => name.endsWith('.test.js'))
    .sort()
    .map((name) => join(path, name));
}

function programsOf(file) {
  const calls =
    readFileSync(file, 'utf8')
      .match(/\bneeds\([^)]*\)/g)
      ?.join() ?? '';
  return PROGRAMS.filter(
    (program) =>
      calls.includes(`'${program}'`) || (calls.includes("'control plane'") && CONTROL_PLANE.includes(program)),
  );
}

const args = process.argv.slice(2);
const [isFast, isCluster] = ['--fast', '--cluster'].map((flag) => args.includes(flag));
const flags = args.filter((arg) => arg.startsWith('-') && arg !== '--fast' && arg !== '--cluster');
const paths = args.filter((arg) => !arg.startsWith('-'));
const runsControlPlane = (file) => programsOf(file).includes('etcd');
const files = (paths.length > 0 ? paths : ['test'])
  .flatMap(testsUnder)
  .filter((file) => (runsControlPlane(file) ? !isFast : !isCluster));

const { path, missing } = provideTools([...new Set(files.flatMap(programsOf))]);
if (missing.length > 0) {
  console.error(`Not found: ${missing.join(', ')}. docs/development.md says how to get them.`);
  if (process.env.CI) process.exit(1);
}

// A webhook has two seconds to answer, so tests that run a control plane have the machine to themselves.
const jobs = files.some(runsControlPlane) ? 1 : 2;
const results = join('.cache', 'last.tap');
mkdirSync('.cache', { recursive: true });
const { status } = spawnSync('tap', [`--jobs=${jobs}`, `--output-file=${results}`, ...flags, ...files], {
  stdio: 'inherit',
  env: { ...process.env, PATH: ['node_modules/.bin', path].join(delimiter) },
});
for (const [, name, why] of readFileSync(results, 'utf8').matchAll(/^\s*ok \d+ - (.*?) # SKIP(.*)$/gm))
  console.log(`# Skipped: ${name}:${why}`);
process.exitCode = status ?? 1;
