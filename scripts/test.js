// Runs the given test files and folders, or every test, two files at a time. It prints a line for each file, and ends
// with what was skipped and what failed. It first finds or installs the programs that those tests name in `needs(...)`,
// so unit tests wait for no Kubernetes. Each file is a plain Node.js process, because tap's own command compiles its
// plug-ins after each install, and loads them into every process that a test starts.
import { spawn, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { Command } from 'commander';
import pLimit from 'p-limit';
import { asTap, lineOf, readResult, summaryOf } from './test-results.js';
import { CONTROL_PLANE, PROGRAMS, provideTools } from './tools.js';

const command = new Command('npm test --')
  .argument('[paths...]', 'test files and folders', ['test'])
  .option('--fast', 'leave out the tests that run a control plane')
  .option('--cluster', 'run only the tests that run a control plane')
  .option('--coverage', 'fail if the tests without a control plane cover less than .c8rc.json asks')
  .option('--grep <pattern>', 'run only the top-level tests whose title matches')
  .option('--jobs <count>', 'how many files run at a time', Number, 2)
  .option('--tap', 'print every assertion, as one TAP stream')
  .parse();
const options = command.opts();

function testsUnder(path) {
  const stats = statSync(path, { throwIfNoEntry: false }) ?? command.error(`error: ${path}: no such file`);
  if (!stats.isDirectory()) return [path];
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

const runsControlPlane = (file) => programsOf(file).includes('etcd');
const files = command.processedArgs[0]
  .flatMap(testsUnder)
  .filter((file) => (runsControlPlane(file) ? !options.fast : !options.cluster))
  // Files that need programs are the slow ones. They start first, so that none is left to run alone at the end.
  .sort((a, b) => programsOf(b).length - programsOf(a).length);
if (files.length === 0) command.error('error: no test file was chosen');

const { path, missing } = provideTools([...new Set(files.flatMap(programsOf))]);
if (missing.length > 0) {
  console.error(`Not found: ${missing.join(', ')}. docs/development.md says how to get them.`);
  if (process.env.CI) process.exit(1);
}

/** Each file picks its ports from a block of its own, so that two files never pick the same one. */
const firstBlock = randomInt(1000);

const COVERAGE = resolve('.cache/coverage/raw');
if (options.coverage) rmSync(COVERAGE, { recursive: true, force: true });

function reportCoverage() {
  const { status, stdout, stderr } = spawnSync('npx', ['c8', 'report', `--temp-directory=${COVERAGE}`], {
    encoding: 'utf8',
  });
  return { isMet: status === 0, text: `${stdout}${stderr}` };
}

async function run(file, index) {
  const env = { PATH: path, TAP_TIMEOUT: 900, TAP_GREP: options.grep, TEST_PORT_BLOCK: firstBlock + index };
  if (options.coverage && !runsControlPlane(file)) env.NODE_V8_COVERAGE = COVERAGE;
  const started = performance.now();
  const child = spawn(process.execPath, [file], { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  return readResult({ file, stdout, stderr, exit: code ?? signal, seconds: (performance.now() - started) / 1000 });
}

const results = [];
if (options.tap) console.log(`TAP version 14\n1..${files.length}`);
async function runAndPrint(file, index) {
  const result = await run(file, index);
  results.push(result);
  console.log(options.tap ? asTap(result, results.length) : lineOf(result));
}
const limit = pLimit(options.jobs);
await Promise.all(files.map((file, index) => limit(runAndPrint, file, index)));
const coverage = options.coverage ? reportCoverage() : { isMet: true, text: '' };
const summary = coverage.text + summaryOf(results);
console.log(options.tap ? summary.replace(/^/gm, '# ') : summary);
process.exitCode = coverage.isMet && results.every(({ failures }) => failures.length === 0) ? 0 : 1;
