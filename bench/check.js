// `runtimefit check` as a whole process, start-up included.
import assert from 'node:assert/strict';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { runtimeClass, workload } from '../test/support/objects.js';
import { must, runtimefit, tempFolder } from '../test/support/process.js';
import { medians } from './support/measure.js';
import { fullNode, times } from './support/samples.js';

/**
 * A tenth of the objects are nodes and a hundredth are classes, so that the cluster grows with the input. Every
 * Deployment gets a patch, and half of them get a warning.
 */
function manifests(count) {
  const objectAt = (index) => {
    if (index % 100 === 0) return runtimeClass(`windows-2022-c${index / 100}`);
    if (index % 10 === 0) return { ...fullNode(index / 10), status: undefined };
    const image = index % 2 ? 'app:1-ltsc2019' : 'app:1';
    return workload('Deployment', `web-${index}`, `windows-2022-c${Math.floor(index / 100)}`, { image });
  };
  return times(count, (index) => dump(objectAt(index))).join('---\n');
}

export async function run(report) {
  const bomb = times(30, (n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : 'x')}]`).join('\n');
  const folder = tempFolder({ 1000: manifests(1000), 10000: manifests(10_000), bomb, huge: '' });
  truncateSync(join(folder, 'huge'), 64 * 2 ** 20 + 1);
  // Loading extra certificate authorities takes Node.js as long as our whole start-up, which would flatter the ratio.
  const options = { env: { NODE_EXTRA_CA_CERTS: undefined } };
  const check = (file, code) => async () => assert.equal((await runtimefit(['check', file], options)).code, code);

  const empty = () => must(process.execPath, ['-e', '0'], options);
  const [bare, small] = await medians([empty, check('examples/rejected/handler.yaml', 1)], 31);
  report('one small file', small, 'ms');
  report('one small file against an empty node run', small / bare, 'x', { atMost: 5 });
  const codes = { 1000: 0, 10000: 0, bomb: 2, huge: 2 };
  const tasks = Object.entries(codes).map(([name, code]) => check(join(folder, name), code));
  const [thousand, tenThousand, aliases, huge] = await medians(tasks, 5);
  report('10,000 objects', tenThousand, 'ms');
  report('10,000 objects against 1,000', tenThousand / thousand, 'x', { atMost: 12 });
  report('refusing aliases that expand without end', aliases, 'ms');
  report('refusing a file over 64 MiB', huge, 'ms');
}
