// `probe` and `pod-failing` against a real API server. The test writes the statuses and events that a kubelet would.
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { makeCertificate } from '../../certs/make.js';
import { connect } from '#dist/gather/cluster/connect.js';
import { defaultConfig } from '#dist/index.js';
import { exitCodeOf, planProbe, runProbe } from '#dist/probe/probe.js';
import { ControlPlane } from '../support/control-plane.js';
import { OTHER_ERRORS, SANDBOX_ERRORS, STATUSES, eventAbout } from '../support/kubelet.js';
import { needs } from '../support/needs.js';
import { OS, PROCESS, inNamespace, namespace, node, pod, runtimeClass } from '../support/objects.js';
import { COMMAND, listen, runtimefit, start, until } from '../support/process.js';

const LINUX = { nodeSelector: { [OS]: 'linux' } };
const EVICTING = { key: 'gpu', value: 'yes', effect: 'NoExecute' };
const OUT_OF_CPU = { phase: 'Failed', reason: 'OutOfcpu', message: 'Pod was rejected' };

/** What the nodes do with each class's pods: a status, and perhaps a sandbox error. They ignore other classes. */
const BEHAVIOUR = {
  homemade: [STATUSES.neverPull],
  windows: [STATUSES.neverPull],
  full: [OUT_OF_CPU],
  network: [STATUSES.noSandbox, OTHER_ERRORS.network],
  ...Object.fromEntries(Object.entries(SANDBOX_ERRORS).map(([name, error]) => [name, [STATUSES.noSandbox, error]])),
};

/** Answers for the nodes until the test ends, and returns the most pods that it saw at one time. */
function playKubelet(t, plane) {
  const seen = { most: 0 };
  const answered = new Set();
  let isOver = false;
  const round = async () => {
    const { items } = (await plane.api('/api/v1/pods?labelSelector=runtimefit.dev/probe')).json;
    seen.most = Math.max(seen.most, items.length);
    for (const item of items.filter(({ metadata }) => !answered.has(metadata.uid))) {
      answered.add(item.metadata.uid);
      const [status, error] = BEHAVIOUR[item.spec.runtimeClassName] ?? [];
      if (status) await plane.setStatus({ apiVersion: 'v1', kind: 'Pod', ...item }, status);
      if (error) await plane.create(eventAbout(item, error.message, { count: 2 }));
    }
    return isOver;
  };
  const playing = until('the end of the test', round, 1200);
  t.teardown(() => ((isOver = true), playing));
  return seen;
}

await t.test('against an API server', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  const { env } = plane;
  const classes = ['homemade', 'full', 'network', 'mute', ...Object.keys(SANDBOX_ERRORS)];
  await plane.create(
    ...['a', 'b', 'c'].map((zone) =>
      node(`plain-${zone}`, 'linux', { labels: { 'topology.kubernetes.io/zone': zone }, cordoned: zone === 'a' }),
    ),
    node('big', 'linux', { labels: { pool: 'big' } }),
    node('gpu', 'linux', { taints: [EVICTING] }),
    node('win', 2022),
    ...classes.map((name) => runtimeClass(name, name, LINUX)),
    runtimeClass('windows', PROCESS),
    runtimeClass('nowhere', 'runc', { nodeSelector: { pool: 'none' } }),
    namespace('strict', { 'pod-security.kubernetes.io/enforce': 'restricted' }),
    ...['quota', 'guarded', 'shop'].map((name) => namespace(name, { name })),
  );
  const probePods = async () => (await plane.api('/api/v1/pods?labelSelector=runtimefit.dev/probe')).json.items;
  const admin = await connect({ kubeconfig: plane.kubeconfig });
  /** Probes within this process, which is much quicker than starting the command. */
  const probe = async (names, { client = admin, progress = () => {}, ...options } = {}) => {
    const settings = { namespace: 'strict', image: 'absent', timeout: 600, parallel: 5, ...options };
    const plan = await planProbe(client, names, options, defaultConfig);
    const report = await runProbe(client, plan, settings, progress, new AbortController().signal);
    return { code: exitCodeOf(report), ...report };
  };
  const ONE = { node: ['big'] };

  await t.test('the answers of nodes', async (t) => {
    const seen = playKubelet(t, plane);
    const steps = [];
    const all = await probe(['homemade'], { allNodes: true, parallel: 1, progress: (text) => steps.push(text) });
    t.strictSame(
      all.results.map(({ node, result }) => `${node} ${result}`),
      ['big works', 'plain-a unknown', 'plain-b works', 'plain-c works'],
      'it tries every node but a cordoned one',
    );
    t.equal(seen.most, 1, 'it keeps to --parallel');
    t.strictSame(steps.slice(-2), ['probing: 4 of 4 answered', ''], 'it reports its progress');

    const text = await runtimefit(['probe', 'runtimeclass/homemade', 'windows', '-n', 'strict', '--timeout=600'], {
      env,
    });
    t.match(text, { code: 0, stderr: '"homemade" was not tried on 1 node' });
    t.strictSame(
      text.stdout
        .trim()
        .split('\n')
        .map((line) => line.split(/ {2,}/).join('|')),
      [
        'CLASS|HANDLER|NODE|RUNTIME|LIKE NODES|RESULT',
        'homemade|homemade|big|<unknown>|1|works',
        'homemade|homemade|plain-b|<unknown>|3|works',
        `windows|${PROCESS}|win|<unknown>|1|works`,
      ],
      'it tries one of each group of like nodes, and passes restricted Pod Security on Linux and Windows',
    );

    const failed = await probe([...Object.keys(SANDBOX_ERRORS), 'full'], ONE);
    t.equal(failed.code, 1, 'a failure outweighs a doubt');
    for (const [index, [name, { words }]] of Object.entries(SANDBOX_ERRORS).entries()) {
      t.match(failed.results[index], { class: name, result: 'fails', message: words });
    }
    const unsure = await probe(['full', 'network'], ONE);
    t.match(unsure, { code: 2, results: [{ message: 'OutOfcpu' }, { message: "could not set up the pod's network" }] });
    t.match(await probe(['mute'], { ...ONE, timeout: 0 }), { code: 2, results: [{ result: 'no-answer' }] });
    t.match(await probe(['nowhere']), { code: 2, results: [{ node: null, message: 'fits no node' }] });
    t.strictSame(await probePods(), [], 'no pod is left');
  });

  await t.test('a dry run, and wrong names', async (t) => {
    const { code, stdout } = await runtimefit(['probe', '--node=gpu', '--dry-run'], { env });
    const pods = loadAll(stdout);
    t.match({ code, count: pods.length }, { code: 0, count: classes.length + 2 }, 'with no name it takes every class');
    t.match(pods[0].spec, {
      activeDeadlineSeconds: 90,
      tolerations: [{ key: 'gpu', effect: 'NoExecute' }],
      containers: [{ imagePullPolicy: 'Never' }],
    });
    t.strictSame(await probePods(), [], 'it creates nothing');
    const onWindows = await runtimefit(['probe', 'windows', '--dry-run'], { env });
    t.strictSame(loadAll(onWindows.stdout)[0].spec.nodeSelector, { [OS]: 'windows' }, 'EKS needs that selector');
    t.match(await runtimefit(['probe', 'pod/a'], { env }), { code: 2, stderr: 'Name a RuntimeClass' });
    await t.rejects(probe(['absent']), /there is no RuntimeClass "absent". The cluster has full, homemade/);
    await t.rejects(probe(['kata'], { node: ['absent'] }), /there is no node "absent"/);
    t.match(await probe(['kata'], { ...ONE, namespace: 'absent' }), {
      code: 2,
      results: [{ message: '"absent" not found' }],
    });

    await plane.create(pods[0], pods[1]);
    await plane.setStatus(pods[0], { phase: 'Failed', reason: 'DeadlineExceeded' });
    await probe(['nowhere'], { namespace: 'default' });
    const left = (await probePods()).map(({ metadata }) => metadata.name);
    t.strictSame(left, [pods[1].metadata.name], "it deletes an expired pod, and not another probe's live one");
    await plane.remove(pods[1]);
  });

  await t.test('Ctrl-C while the API server restarts', async (t) => {
    const running = start(process.execPath, [COMMAND, 'probe', 'mute', '--timeout=600', '-o', 'json'], { env });
    await until('both pods', async () => (await probePods()).length === 2);
    await plane.stopApiServer();
    const [{ code, stdout }] = await Promise.all([running.stop('SIGINT'), plane.startApiServer()]);
    t.match({ code, ...JSON.parse(stdout) }, { code: 2, results: [{ result: 'unknown', message: 'interrupted' }] });
    t.strictSame(await probePods(), [], 'no pod is left');
  });

  await t.test('refusals', async (t) => {
    const refusalIn = (name, words) =>
      until(`a refusal in ${name}`, async () => {
        const report = await probe(['mute'], { ...ONE, namespace: name, timeout: 0 });
        return report.results[0].message.includes(words) && report;
      });
    const quota = { apiVersion: 'v1', kind: 'ResourceQuota', metadata: { name: 'none', namespace: 'quota' } };
    await plane.create({ ...quota, spec: { hard: { pods: '0' } } });
    await plane.setStatus(quota, { hard: { pods: '0' }, used: { pods: '0' } });
    t.match(await refusalIn('quota', 'exceeded quota'), {
      code: 2,
      results: [{ message: /^a ResourceQuota refused.*-n/ }],
    });

    const pair = await makeCertificate();
    const server = createServer(pair, async (request, reply) => {
      const { apiVersion, kind, request: asked } = await json(request);
      const response = { uid: asked.uid, allowed: false, status: { message: 'only our registry' } };
      reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
    });
    t.teardown(() => server.close().closeAllConnections());
    const webhook = {
      name: 'guard.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      namespaceSelector: { matchLabels: { name: 'guarded' } },
      clientConfig: { url: `https://127.0.0.1:${await listen(server)}/`, caBundle: btoa(pair.cert) },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    };
    const type = { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' };
    await plane.create({ ...type, metadata: { name: 'guard' }, webhooks: [webhook] });
    const guarded = await refusalIn('guarded', 'only our registry');
    t.match(guarded, { code: 2, results: [{ message: /^another admission webhook.*guard.example.com.*--image/ }] });

    await plane.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'ada' } });
    const client = await connect({ kubeconfig: plane.writeKubeconfig(await plane.tokenOf('ada', 'default')) });
    await t.rejects(probe(['mute'], { client }), /RBAC does not let you list runtimeclasses/);
    await plane.kubectl(
      'create',
      'clusterrole',
      'ada',
      '--verb=get,list,create',
      '--resource=runtimeclasses,nodes,pods',
    );
    await plane.kubectl('create', 'clusterrolebinding', 'ada', '--clusterrole=ada', '--serviceaccount=default:ada');
    await until('the role', () => client.request('GET', '/api/v1/nodes'));
    await t.rejects(
      probe(['mute'], { client }),
      /RBAC does not let you delete pods, list events in the namespace "strict"/,
    );
    t.strictSame(await probePods(), [], 'no pod is left');
  });

  await t.test('audit and explain read statuses and events', async (t) => {
    const pods = {
      homemade: [STATUSES.running],
      runsc: BEHAVIOUR.runsc,
      network: BEHAVIOUR.network,
      arm: [STATUSES.noPlatform],
      os: [STATUSES.wrongOs],
    };
    for (const [name, [status, error]] of Object.entries(pods)) {
      const spec = { nodeName: 'big', os: name === 'os' ? { name: 'windows' } : undefined };
      const created = await plane.create(
        inNamespace('shop', pod(name, classes.includes(name) ? name : undefined, spec)),
      );
      await plane.setStatus(created, status);
      if (error) await plane.create(eventAbout(created, error.message));
    }
    const findingsOf = async (...args) =>
      JSON.parse((await runtimefit([...args, '-n', 'shop', '-o', 'json'], { env })).stdout).findings;
    const findings = await findingsOf('audit');
    const named = (wanted) =>
      findings
        .filter(({ rule }) => rule === wanted)
        .map(({ name }) => name)
        .sort();
    t.strictSame(named('pod-failing'), ['arm', 'os', 'runsc']);
    t.strictSame(named('handler-uneven'), ['runsc'], 'an event refutes the handler on its node');
    t.strictSame(
      named('handler-unverified'),
      ['full', 'kata', 'mute', 'network', 'nvidia'],
      'a running pod confirms one',
    );
    t.match((await findingsOf('explain', 'pod/runsc')).map(({ rule }) => rule).join(), 'pod-failing');
  });
});
