import fc from 'fast-check';
import t from 'tap';
import { FairQueue, MOST_RUNNING, MOST_WAITING } from '#dist/registry/cache/fair-queue.js';
import { SEED } from '../support/property.js';

/** A queue whose jobs end when the test says so. A job that loses its place is added again, as a look-up is. */
function drivenQueue() {
  const driven = { running: new Set(), most: 0, taken: 0 };
  const queue = new FairQueue();
  driven.add = (tenant, registry = 'r') => {
    const isTaken = queue.add(tenant, registry, (signal) => {
      const job = { tenant };
      driven.running.add(job);
      signal.addEventListener('abort', () => {
        driven.running.delete(job);
        driven.taken--;
        driven.add(tenant, registry);
      });
      return new Promise((resolve) => (job.finish = () => resolve(driven.running.delete(job))));
    });
    driven.taken += Number(isTaken);
    driven.most = Math.max(driven.most, driven.running.size);
  };
  driven.places = (tenant) => [...driven.running].filter((job) => job.tenant === tenant).length;
  return driven;
}

await t.test('the queue keeps its limit, leaves no place idle, and runs every job that it takes', async (t) => {
  const burst = fc.record({ tenant: fc.nat(7), registry: fc.nat(3), jobs: fc.nat(300), ends: fc.nat(30) });
  const property = fc.asyncProperty(fc.array(burst, { minLength: 3, maxLength: 12 }), async (bursts) => {
    const driven = drivenQueue();
    let ended = 0;
    for (const { tenant, registry, jobs, ends } of bursts) {
      for (let n = 0; n < jobs; n++) driven.add(`t${tenant}`, `r${registry}`);
      for (const job of [...driven.running].slice(0, ends)) await job.finish(ended++);
      if (driven.running.size !== Math.min(MOST_RUNNING, driven.taken - ended)) return false;
    }
    for (const job of driven.running) await job.finish(ended++);
    return ended === driven.taken && driven.most <= MOST_RUNNING;
  });
  await t.resolves(fc.assert(property, { seed: SEED, numRuns: 20 }));
});

await t.test('tenants that want more than there is get even shares at once', async (t) => {
  const [driven, tenants] = [drivenQueue(), ['a', 'b', 'c', 'd']];
  for (const tenant of tenants) for (let n = 0; n < MOST_RUNNING; n++) driven.add(tenant);
  for (const tenant of tenants) t.ok(Math.abs(driven.places(tenant) - MOST_RUNNING / 4) <= 2, tenant);
  const before = driven.places('a');
  await [...driven.running].find(({ tenant }) => tenant === 'a').finish();
  driven.add('late');
  t.strictSame([driven.places('late'), driven.running.size], [1, MOST_RUNNING]);
  t.ok(driven.places('a') >= before - 2);
});

await t.test('the backlogs of others leave a tenant its share of the queue, and no more', async (t) => {
  const driven = drivenQueue();
  for (let tenant = 0; tenant < 15; tenant++) for (let n = 0; n < 1000; n++) driven.add(`slow-${tenant}`);
  const before = driven.taken;
  for (let n = 0; n < 1000; n++) driven.add('late');
  // A job that loses its place to this tenant finds its own tenant's share full, and is dropped.
  t.equal(driven.taken - before, MOST_WAITING.shared / 16);
});
