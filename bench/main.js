// Runs every benchmark, or those named: `npm run bench -- throughput pin`. It reads /proc, so it needs Linux.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { CONTROL_PLANE, requireTools } from '../scripts/tools.js';

const ALL = readdirSync(new URL('.', import.meta.url))
  .filter((name) => name.endsWith('.js') && name !== 'main.js')
  .map((name) => name.slice(0, -'.js'.length));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ALL;
if (!chosen.every((name) => ALL.includes(name))) {
  console.error(`Choose from ${ALL.join(', ')}`);
  process.exit(2);
}
requireTools([...CONTROL_PLANE, 'crane', 'docker-registry']);
process.on('SIGINT', () => process.exit(130));
console.log(`Node.js ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);

const missed = [];
/** Prints a figure, and holds it against its target if it has one. */
function report(measure, value, unit, { atMost = Infinity, atLeast = -Infinity } = {}) {
  const target = atMost < Infinity ? `at most ${atMost}` : atLeast > -Infinity ? `at least ${atLeast}` : '';
  const isMet = value <= atMost && value >= atLeast;
  const figure = `${value.toFixed(value < 100 ? 2 : 0)} ${unit}`;
  const line = `  ${measure.padEnd(66)}${figure.padStart(18)}   ${target}${isMet ? '' : '   MISSED'}`.trimEnd();
  if (!isMet) missed.push(line);
  console.log(line);
}

const seconds = (since) => ((performance.now() - since) / 1000).toFixed(0);
for (const name of chosen) {
  console.log(`\n${name}`);
  const started = performance.now();
  await (await import(`./${name}.js`)).run(report);
  console.log(`  (${seconds(started)} s)`);
}
console.log(`\nFinished after ${seconds(0)} s. ${missed.length > 0 ? 'Missed:' : 'Every target was met.'}`);
for (const line of missed) console.log(line);
process.exit(missed.length > 0 ? 1 : 0);
