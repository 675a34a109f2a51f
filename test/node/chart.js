// Runs the project's image and chart on the node.
import { setTimeout as sleep } from 'node:timers/promises';
import { pod, runtimeClass } from '../support/objects.js';
import { must, run, runtimefit, tempFolder } from '../support/process.js';
import { PATIENCE_SECONDS, eventually } from './cluster.js';
import { OUR_IMAGE } from './images.js';

const WAIT = `--timeout=${PATIENCE_SECONDS}s`;

/** One replica is the harder case for a restart. The other values only allow for a slow processor. */
const VALUES = {
  replicaCount: 1,
  drainSeconds: 30,
  webhook: { timeoutSeconds: 30 },
  startupProbe: { periodSeconds: 5, timeoutSeconds: 30, failureThreshold: PATIENCE_SECONDS / 5 },
  readinessProbe: { timeoutSeconds: 30 },
  livenessProbe: { timeoutSeconds: 60 },
  selfTest: { waitSeconds: 600 },
};

export async function checkChart(t, plane, { reports }) {
  const { env } = plane;
  const kubectl = (...args) => must('kubectl', args, { env });
  const ourPods = async () => (await plane.api('/api/v1/namespaces/runtimefit/pods')).json.items;
  const review = (handler) => plane.post(runtimeClass('reviewed', handler), '?dryRun=All');
  // The API server refuses this class by itself too, so only our rule's name shows that the webhook answered.
  const isAnswered = async () => (await review('Not_A_Handler')).text.includes('runtimefit/handler-invalid');

  await t.test('the image by itself', async (t) => {
    const containers = [{ name: 'id', image: OUR_IMAGE, command: ['sh', '-c', 'echo $(id -u) $(id -G)'] }];
    await plane.create(pod('id', undefined, { containers, restartPolicy: 'Never' }));
    await kubectl('wait', 'pod/id', '--for=jsonpath={.status.phase}=Succeeded', WAIT);
    t.equal(await kubectl('logs', 'id'), '65532 65532\n', 'it runs as its own user, and not in group 0');
  });

  await t.test('the chart', async (t) => {
    const values = `${tempFolder({ 'values.json': VALUES })}/values.json`;
    const release = ['runtimefit', 'charts/runtimefit', '-n', 'runtimefit', '--create-namespace'];
    await must('helm', ['install', ...release, '--values', values, '--wait', WAIT], { env });
    const [{ metadata, status }] = await ourPods();
    t.match(status.containerStatuses, [{ started: true, ready: true, restartCount: 0 }], 'the pod passes its probes');
    const log = await kubectl('logs', '-n', 'runtimefit', metadata.name);
    t.match(log.split('\n')[0], /starting/i, 'the log begins before start-up ends', { log });
    t.match(log, '0.0.0.0:10250', 'the log names the address that the server listens on');
    t.notMatch(log, '127.0.0.1', 'and no other');

    await eventually('the Service to reach the pod', isAnswered);
    const { status: code, text, headers } = await review('crunn');
    if (reports) t.match({ code, text }, { code: 422, text: 'handler-typo' }, "the node's report denies a mistyping");
    else t.match({ code, ...headers }, { code: 201, warning: 'handler-typo' }, 'a mistyping gets a warning');
    const probed = await runtimefit(['probe', 'homemade', `--timeout=${PATIENCE_SECONDS}`], { env });
    t.match(probed, { code: 0, stdout: 'works' }, 'probe works with the webhook installed');
  });

  await t.test('a rolling restart', async (t) => {
    const [before] = await ourPods();
    await kubectl('rollout', 'restart', 'deployment/runtimefit', '-n', 'runtimefit');
    let isOver = false;
    const answers = [];
    const client = async () => {
      for (; !isOver; await sleep(500)) answers.push(await isAnswered());
    };
    const clients = Promise.all([client(), client()]);
    const isReplaced = async () => (await ourPods()).every(({ metadata }) => metadata.uid !== before.metadata.uid);
    await eventually('the old pod to end', isReplaced).finally(() => (isOver = true));
    await clients;
    answers.push(await isAnswered());
    t.equal(answers.filter((answered) => !answered).length, 0, `none of ${answers.length} requests was missed`);
    t.match(
      await ourPods(),
      [{ status: { containerStatuses: [{ ready: true, restartCount: 0 }] } }],
      'a new pod serves',
    );
  });

  await t.test('helm test', async (t) => {
    t.match(await run('helm', ['test', 'runtimefit', '-n', 'runtimefit', '--logs', WAIT], { env }), { code: 0 });
  });
}
