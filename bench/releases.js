// `check --render` on 50 releases of local charts, against running `helm template` for one after the other.
import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { must, runtimefit, tempFolder } from '../test/support/process.js';
import { helmRelease } from '../test/support/releases.js';
import { yaml } from '../test/support/repository.js';
import { medians } from './support/measure.js';
import { times } from './support/samples.js';

const [RELEASES, CHARTS] = [50, 5];

export async function run(report) {
  const valuesOf = (index) => ({ image: { tag: `1.${index}` } });
  const chartOf = (index) => `charts/web${index % CHARTS}`;
  const files = times(RELEASES, (index) => [
    [`apps/r${index}.yaml`, yaml(helmRelease(`r${index}`, { values: valuesOf(index) }, { chart: chartOf(index) }))],
    [`.values/${index}.yaml`, yaml(valuesOf(index))],
  ]);
  const cwd = tempFolder(Object.fromEntries(files.flat()));
  mkdirSync(join(cwd, 'charts'));
  for (let index = 0; index < CHARTS; index++) await must('helm', ['create', chartOf(index)], { cwd });

  const lines = times(RELEASES, (index) => `helm template r${index} ${chartOf(index)} -f .values/${index}.yaml`);
  const loop = () => must('sh', ['-ec', lines.join('\n')], { cwd });
  const check = async () => {
    const { stdout } = await runtimefit(['check', '.', '--render', '-o', 'json'], { cwd });
    // Each release counts, and so does its Deployment.
    assert.equal(JSON.parse(stdout).summary.judged, 2 * RELEASES);
  };
  const [plain, ours] = await medians([loop, check], 3);
  report('50 local releases', ours, 'ms');
  report('50 local releases against a loop of helm template', ours / plain, 'x', { atMost: 0.75 });
}
