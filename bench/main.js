// Runs every benchmark, or those named: `npm run bench -- throughput pin`. It reads /proc, so it needs Linux.
import { cpus } from 'node:os';
import { CONTROL_PLANE, requireTools } from '../scripts/tools.js';

const ALL = ['throughput', 'latency', 'scale', 'images', 'check', 'audit', 'pin'];
const chosen = process.argv.length > 2 ? process.argv.slice(2) : ALL;
if (!chosen.every((name) => ALL.includes(name))) {
  console.error(`Choose from ${ALL.join(', ')}`);
  process.exit(2);
}
requireTools([...CONTROL_PLANE, 'crane', 'docker-registry']);
process.on('SIGINT', () => process.exit(130));
console.log(`Node.js ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);

let missed = 0;
/** Prints a figure, and holds it against its target if it has one. */
function report(measure, value, unit, { atMost = Infinity, atLeast = -Infinity } = {}) {
  const target = atMost < Infinity ? `at most ${atMost}` : atLeast > -Infinity ? `at least ${atLeast}` : '';
  const isMet = value <= atMost && value >= atLeast;
  if (!isMet) missed++;
  const figure = `${value.toFixed(value < 100 ? 2 : 0)} ${unit}`;
  console.log(`  ${measure.padEnd(66)}${figure.padStart(18)}   ${target}${isMet ? '' : '   MISSED'}`.trimEnd());
}

for (const name of chosen) {
  console.log(`\n${name}`);
  await (await import(`./${name}.js`)).run(report);
}
process.exit(missed > 0 ? 1 : 0);
