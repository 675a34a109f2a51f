import t from 'tap';
import { ApiError } from '#dist/cluster/api-error.js';
import { readNode } from '#dist/kube/node.js';
import { Trials } from '#dist/probe/trial.js';
import { STATUSES } from '../support/kubelet.js';
import { node } from '../support/objects.js';

const SETTINGS = { namespace: 'default', image: 'absent', timeout: 600 };
const ON_NODE = { runtimeClass: { name: 'gvisor', handler: 'runsc' }, node: readNode(node('n')) };

/** Trials whose node always answers. `failureOf` is told each request's method, and may return an error for it. */
function trialsWith(failureOf) {
  const pods = new Set();
  const client = {
    list: () => [],
    async request(method, path, { body } = {}) {
      const failure = failureOf(method);
      if (failure) throw failure;
      if (method === 'POST') pods.add(`${path}/${body.metadata.name}`);
      if (method === 'DELETE') pods.delete(path);
      return body ?? { status: STATUSES.neverPull };
    },
  };
  return { pods, trials: new Trials(client, SETTINGS, () => {}, new AbortController().signal) };
}

await t.test('a restart of the API server costs no answer, and leaves no pod', async (t) => {
  const failures = { GET: [new ApiError('refused')], DELETE: [new ApiError('starting', 503), new ApiError('', 403)] };
  const { trials, pods } = trialsWith((method) => failures[method]?.shift());
  t.strictSame(await trials.run(ON_NODE), { result: 'works', message: '' });
  t.strictSame([[...pods], trials.leftovers], [[], []]);
});

await t.test('an API server that stays away is waited for once, and each pod is named', async (t) => {
  let now = 0;
  t.capture(Date, 'now', () => now);
  let deletions = 0;
  const { trials } = trialsWith((method) => {
    if (method === 'DELETE') now = deletions++ * 60_000;
    return new ApiError('connection refused');
  });
  await trials.run(ON_NODE);
  t.equal(deletions, 3);
  await trials.run(ON_NODE);
  t.equal(deletions, 4);
  t.match(trials.leftovers, { length: 2, 1: /may be left: connection refused.*kubectl delete pod -n default/ });
});
