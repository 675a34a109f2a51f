// The version in package.json is the project's only version. `npm version` runs this script to copy it into the chart.
// With `--check TAG`, the script changes nothing, and prints the version if the chart and the git tag agree with it.
import { readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';

const CHART = 'charts/runtimefit/Chart.yaml';

function fail(message) {
  console.error(message);
  process.exit(1);
}

const { check: tag } = parseArgs({ options: { check: { type: 'string' } } }).values;
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const chart = readFileSync(CHART, 'utf8');
const updated = chart.replace(/^(version|appVersion): .*$/gm, `$1: ${version}`);

if (tag === undefined) writeFileSync(CHART, updated);
else if (tag !== `v${version}`)
  fail(`The tag is ${tag}, but package.json has ${version}. Make the tag with npm version.`);
else if (updated !== chart) fail(`${CHART} does not have the version ${version}. Run node scripts/version.js.`);
else console.log(version);
