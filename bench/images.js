// What reading images costs the server: in time, when they are new and when they are cached, and in memory.
import { fileURLToPath } from 'node:url';
import { parseQuantity } from '#dist/kube/quantity.js';
import { withNoRoute } from '../test/support/no-route.js';
import { must } from '../test/support/process.js';
import { admissionCost } from './images/admission.js';
import { fairness, peakWithCostlyReplies } from './images/registries.js';
import { VALUES } from './support/samples.js';

const MEMORY_SCRIPT = fileURLToPath(new URL('images/memory.js', import.meta.url));

export async function run(report) {
  await admissionCost(report);
  await fairness(report);
  const limit = parseQuantity(VALUES.resources.limits.memory) / 2 ** 20;
  const costly = await peakWithCostlyReplies();
  report("peak resident memory with a registry's costliest replies", costly, 'MiB', { atMost: limit });
  const peak = Number(await must(...withNoRoute(process.execPath, MEMORY_SCRIPT)));
  report('with 5,000 nodes, 50,000 images and an identity of each cloud', peak, 'MiB', { atMost: 200 });
}
