// Requests that are too large to read, and the managedFields that do not count towards the limits.
import t from 'tap';
import { pod, review, runtimeClass, workload } from '../support/objects.js';
import { serve } from '../support/server.js';

const keys = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`k${index}`, 'v']));
const CONFLICT = { os: { name: 'linux' } };
const OVER_LIMITS = {
  'over 30000 keys': { nodeSelector: keys(30_001) },
  'over 100000 values': { dnsConfig: { searches: Array(100_001).fill('a') } },
  'over 7 MiB': { hostname: 'a'.repeat(7 * 2 ** 20) },
};

const [ignoring, failing] = await Promise.all(
  ['Ignore', 'Fail'].map((policy) => serve(['--state=examples/cluster', `--failure-policy=${policy}`])),
);
t.teardown(() => Promise.all([ignoring.stop(), failing.stop()]));
const ask = async (server, object, options) => (await server.post('/validate', review(object, options))).json.response;

await t.test('a pod past a limit gets a warning under Ignore, and is refused under Fail', async (t) => {
  for (const [cause, padding] of Object.entries(OVER_LIMITS)) {
    const padded = pod('p', 'windows-2022', { ...CONFLICT, ...padding });
    t.match(await ask(ignoring, padded), { uid: 'uid-1', allowed: true, warnings: [cause] }, cause);
    t.match(await ask(failing, padded), {
      allowed: false,
      status: { message: cause },
    });
  }
  t.equal(await ignoring.metric(/^runtimefit_not_judged_total.*"size"/), 3);
  t.match(await ignoring.logged(/over 7 MiB/), { kind: 'Pod', action: 'warn' });
});

await t.test('so does a pod that is past the budget for judging it', async (t) => {
  const containers = Array.from({ length: 12_000 }, (_, index) => ({ image: `example.com/app-${index}:ltsc2019` }));
  const costly = pod('p', 'windows-2022', { containers });
  t.match(await ask(ignoring, costly), { allowed: true, warnings: ['not-judged'] });
  t.match(await ask(failing, costly), { allowed: false, status: { message: 'not-judged' } });
  t.equal(await failing.metric(/^runtimefit_not_judged_total.*"budget"/), 1);
});

await t.test('a workload past a limit only gets a warning, and other kinds get an HTTP error', async (t) => {
  const padding = OVER_LIMITS['over 30000 keys'];
  t.match(await ask(failing, workload('Job', 'j', 'gvisor', padding)), { allowed: true, warnings: ['30000 keys'] });
  t.equal((await ignoring.post('/validate', review(runtimeClass('a', 'runc', padding)))).status, 413);
});

await t.test('managedFields and the old object do not take a request past the limits', async (t) => {
  const metadata = { managedFields: [{ fieldsV1: keys(70_000) }] };
  const spec = { ...CONFLICT, metadata, padding: keys(29_000) };
  t.match(await ask(ignoring, pod('p', 'windows-2022', spec)), {
    allowed: false,
    status: { message: 'pod-os-conflict' },
  });
  const job = workload('Job', 'j', 'windows-2022', spec);
  t.match(await ask(ignoring, job, { oldObject: job }), { warnings: ['pod-os-conflict'] });
});
