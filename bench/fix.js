// `runtimefit check --fix` against `check`, on objects that each need an edit.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROCESS, node, runtimeClass, workload } from '../test/support/objects.js';
import { runtimefit, tempFolder } from '../test/support/process.js';
import { yaml } from '../test/support/repository.js';
import { medians } from './support/measure.js';
import { times } from './support/samples.js';

const COUNT = 10_000;

export async function run(report) {
  const cluster = [node('l'), node('a', 2019), node('b', 2022), runtimeClass('windows', PROCESS, { build: '2022' })];
  const cwd = tempFolder({ cluster: yaml(...cluster), config: 'mode: no-webhook' });
  const unplaced = yaml(...times(COUNT, (index) => workload('Deployment', `web-${index}`, 'windows')));
  const check =
    (expected, ...flags) =>
    async () => {
      writeFileSync(join(cwd, 'all.yaml'), unplaced);
      const { stdout } = await runtimefit(['check', 'all.yaml', '--state=cluster', '--config=config', ...flags], {
        cwd,
      });
      assert.ok(stdout.includes(`${COUNT} objects checked: 0 denials, ${expected} warnings`), stdout.slice(-200));
    };
  const [plain, fixing] = await medians([check(COUNT), check(0, '--fix')], 3, 0);
  report('fixing 10,000 objects', fixing, 'ms');
  report('fixing 10,000 objects against checking them', fixing / plain, 'x', { atMost: 4 });
}
