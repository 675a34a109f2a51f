// Runs tap on the given files and folders, or on every test. It first finds or installs the programs that those tests
// name in `needs(...)`, so unit tests wait for no Kubernetes. `--fast` leaves out the tests that run a control plane,
// and `--cluster` runs only those. Other flags go to tap, in the form `--name=value`.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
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
const results = mkdtempSync(join(tmpdir(), 'runtimefit-results-'));
const { status } = spawnSync('tap', [`--jobs=${jobs}`, `--output-dir=${results}`, ...flags, ...files], {
  stdio: 'inherit',
  env: { ...process.env, PATH: ['node_modules/.bin', path].join(delimiter) },
});
for (const file of readdirSync(results, { recursive: true }).filter((name) => name.endsWith('.tap'))) {
  const skipped = readFileSync(join(results, file), 'utf8').matchAll(/^\s*ok \d+ - (.*?) # SKIP(.*)$/gm);
  for (const [, name, why] of skipped) console.log(`# Skipped in ${file.replace(/\.tap$/, '')}: ${name}:${why}`);
}
rmSync(results, { recursive: true });
process.exitCode = status ?? 1;
