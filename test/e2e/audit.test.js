// audit and explain against a live cluster.
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { needs } from '../support/needs.js';
import {
  BUILD,
  BUILDS,
  PROCESS,
  inNamespace,
  namespace,
  node,
  pod,
  runtimeClass,
  workload,
} from '../support/objects.js';
import { COMMAND, must, run, runtimefit, tempFolder, until } from '../support/process.js';

await t.test('audit and explain, with no webhook installed', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start({ controllers: true });
  t.teardown(() => plane.stop());
  const json = async (...args) => {
    const result = await runtimefit([...args, '-o', 'json'], { env: plane.env });
    return { ...result, ...JSON.parse(result.stdout) };
  };
  const owner = { apiVersion: 'example.com/v1', kind: 'Rollout', name: 'canary', uid: 'u', controller: true };
  // The only Windows node is 2019, so the scheduler has put the 2022 pods where they cannot run.
  await plane.create(
    node('w19', 2019, { handlers: [PROCESS] }),
    runtimeClass('w', PROCESS, { build: '2022' }),
    runtimeClass('odd', PROCESS, { nodeSelector: { [BUILD]: '1809' } }),
    namespace('shop'),
    namespace('quiet', { 'runtimefit.dev/ignore': 'true' }),
    inNamespace('shop', workload('Deployment', 'web', 'w', { replicas: 120 })),
    inNamespace('quiet', workload('Deployment', 'web', 'w', { replicas: 1 })),
    pod('canary-1', 'w', { metadata: { ownerReferences: [owner] } }),
  );
  await until(
    'bound pods',
    async () => (await plane.get('pods', '-A')).items.filter(({ spec }) => spec.nodeName).length === 122,
  );
  await plane.create(node('w22', 2022), node('linux'));

  await t.test('each finding once for its workload', async (t) => {
    const { code, findings, patches, classes } = await json('audit', '-A');
    t.equal(code, 1);
    t.strictSame(
      findings.map(({ action, rule, kind, name, pods }) => [action, rule, kind, name, pods?.count]),
      [
        ['deny', 'windows-build-invalid', 'RuntimeClass', 'odd', undefined],
        ['deny', 'pod-build-conflict', 'Rollout', 'canary', 1],
        ['deny', 'pod-build-conflict', 'Deployment', 'web', 120],
      ],
    );
    t.strictSame(
      patches.map(({ kind, namespace, patch }) => [kind, namespace, patch[0].value[BUILD]]),
      [
        ['Deployment', 'shop', BUILDS[2022]],
        ['Rollout', 'default', BUILDS[2022]],
      ],
    );
    t.strictSame(
      classes
        .filter((row) => row.class === 'w')
        .map(({ os, build, withHandler, fit }) => [os, build, withHandler, fit]),
      [
        ['linux', null, null, 0],
        ['windows', BUILDS[2019], plane.minor < 31 ? null : 1, 0],
        ['windows', BUILDS[2022], null, 1],
      ],
    );
  });

  await t.test('namespaces, contexts, text and progress', async (t) => {
    const names = async (...flags) => (await json('audit', ...flags)).findings.map(({ name }) => name);
    t.strictSame(await names(), ['odd', 'canary']);
    t.strictSame(await names('-n', 'shop', '--context', 'test'), ['odd', 'web']);
    const { env } = plane;
    t.match(await runtimefit(['audit', '--context', 'absent'], { env }), {
      code: 2,
      stderr: 'Give --context one of test',
    });
    const { stdout, stderr } = await runtimefit(['audit', '-A'], { env });
    t.match(stdout, /^CLASS +HANDLER +OS +BUILD +HAVE HANDLER +FIT\n/);
    t.match(
      stdout,
      /deny Deployment shop\/web \(120 pods: web-.* and 117 more\)\n {2}spec.nodeName: "w19" at 10.0.17763/,
    );
    t.match(stderr, /^note: the default configuration was used, because no webhook is installed[^\n]*\n$/);
    if (needs('script').skip) return;
    const line = `'${process.execPath}' '${COMMAND}' audit -A`;
    t.match(
      (await run('script', ['-qec', line, '/dev/null'], { env })).stdout,
      /reading pods: 100.*reading pods: 122/s,
    );
  });

  await t.test('a saved cluster, a selector, and the pods to delete', async (t) => {
    const { env } = plane;
    const kinds = 'nodes,runtimeclasses,namespaces,all,events';
    const dump = await must('kubectl', ['get', kinds, '-A', '-o', 'json', '--show-managed-fields'], { env });
    const [live, saved, selected, named] = await Promise.all([
      json('audit', '-A'),
      json('audit', '--state', tempFolder({ 'cluster.json': dump })),
      json('audit', '-A', '-l', 'app in (web, api)'),
      runtimefit(['audit', '-n', 'shop', '-o', 'name'], { env }),
    ]);
    t.strictSame([saved.findings, saved.patches, saved.classes], [live.findings, live.patches, live.classes]);
    t.strictSame(
      selected.findings.map(({ name }) => name),
      ['odd', 'web'],
    );
    t.equal(named.stdout, await must('kubectl', ['get', 'pods', '-n', 'shop', '-o', 'name'], { env }));
  });

  await t.test('where RBAC hides a kind, it says so and goes on', async (t) => {
    for (const command of [
      'create serviceaccount viewer',
      'create clusterrole viewer --verb=list --resource=pods,runtimeclasses',
      'create clusterrolebinding viewer --clusterrole=viewer --serviceaccount=default:viewer',
    ]) {
      await plane.kubectl(...command.split(' '));
    }
    const kubeconfig = plane.writeKubeconfig(await plane.tokenOf('viewer', 'default'));
    const { stderr, findings, patches } = await json('audit', '-n', 'shop', '--kubeconfig', kubeconfig);
    t.match(stderr, 'note: RBAC hides nodes');
    t.match(stderr, 'note: RBAC hides deployments in shop');
    t.strictSame([findings.map(({ name }) => name), patches.map(({ kind }) => kind)], [['odd'], ['ReplicaSet']]);
    await plane.kubectl(...'create clusterrole nodes --verb=list --resource=nodes'.split(' '));
    await plane.kubectl(
      ...'create clusterrolebinding nodes --clusterrole=nodes --serviceaccount=default:viewer'.split(' '),
    );
    t.match(await runtimefit(['plan', '-n', 'kube-public', '--retire', '2019', '--kubeconfig', kubeconfig]), {
      code: 2,
      stderr: 'error: the plan is not complete, because RBAC hides deployments',
    });
    const stranger = ['audit', '--kubeconfig', plane.writeKubeconfig('wrong')];
    t.match(await runtimefit(stranger), { code: 2, stderr: 'answered 401' });
  });

  await t.test('explain, and check --cluster', async (t) => {
    const web = await json('explain', 'deploy/web', '-n', 'shop');
    t.match(web.target.build, { value: BUILDS[2022], source: 'annotation', declared: true });
    t.strictSame(
      web.nodes.filter(({ fits }) => fits).flatMap(({ examples }) => examples),
      ['w22'],
    );
    t.match(await json('explain', 'pod/canary-1'), {
      summary: 'on the node "w19"',
      patch: [{ path: '/spec/nodeSelector' }],
      findings: [{ rule: 'pod-build-conflict' }],
    });
    await plane.create(pod('by-hand', 'w', { nodeName: 'w22' }));
    t.match((await json('explain', 'pod/by-hand')).summary, /^The pod has its node/);
    t.equal((await json('explain', 'runtimeclass/odd')).scheduling.nodeSelector[BUILD], BUILDS[2019]);
    t.match(await runtimefit(['explain', 'pod/absent'], { env: plane.env }), {
      code: 2,
      stderr: 'there is no Pod "absent"',
    });
    const dump = await must('kubectl', ['get', 'deployments', '-A', '-o', 'yaml'], { env: plane.env });
    const { patches } = await json('check', '--cluster', tempFolder({ 'dump.yaml': dump }));
    t.strictSame(patches, [{ kind: 'Deployment', namespace: 'shop', name: 'web', patch: web.patch }]);
  });
});
