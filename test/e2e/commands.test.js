// The commands on a cluster that has the chart, node pools and custom workloads.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { minimalCrd } from '../support/crds.js';
import { ec2NodeClass, nodePool } from '../support/karpenter.js';
import { needs } from '../support/needs.js';
import { ARCH, BUILD, BUILDS, OS, PROCESS, node, pod, runtimeClass } from '../support/objects.js';
import { runtimefit, tempFile, until } from '../support/process.js';
import { NAMESPACE, Release } from '../support/release.js';
import { serve } from '../support/server.js';

const template = (className) => ({ spec: pod('p', className).spec });
const custom = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
const ownedBy = ({ apiVersion, kind, metadata: { name } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid: 'u', controller: true }],
});

await t.test('with a real API server', needs('control plane'), async (t) => {
  const log = tempFile('requests.log', '');
  const rules = [{ level: 'Metadata', users: ['system:serviceaccount:default:viewer'] }];
  const policy = { apiVersion: 'audit.k8s.io/v1', kind: 'Policy', omitStages: ['RequestReceived'], rules };
  const apiFlags = { 'audit-log-path': log, 'audit-policy-file': tempFile('policy.json', policy) };
  const plane = await ControlPlane.start({ apiFlags });
  t.teardown(() => plane.stop());
  const command = (args, input) => runtimefit(args, { env: plane.env, input: input && JSON.stringify(input) });
  const json = async (...args) => {
    const result = await command([...args, '-o', 'json']);
    return { ...result, ...JSON.parse(result.stdout) };
  };
  await plane.create(node('linux'), node('w19', 2019), runtimeClass('w', PROCESS, { build: '2022' }));

  // A role that was written before pools and custom workloads were read.
  const resources = 'nodes,namespaces,runtimeclasses,events,pods,rc,deploy,sts,ds,rs,cronjobs,jobs';
  for (const line of [
    'create serviceaccount viewer',
    `create clusterrole viewer --verb=get,list,watch --resource=${resources}`,
    'create clusterrolebinding viewer --clusterrole=viewer --serviceaccount=default:viewer',
  ]) {
    await plane.kubectl(...line.split(' '));
  }
  const viewer = ['--kubeconfig', plane.writeKubeconfig(await plane.tokenOf('viewer', 'default'))];
  const requests = () => readFileSync(log, 'utf8').match(/(?<="requestURI":")[^"?]+/g) ?? [];

  await t.test('the kinds whose CRDs are absent cost one request in all, and no note', async (t) => {
    t.notMatch((await command(['audit', '-A', ...viewer])).stderr, 'left out');
    await until('the last request', () => requests().includes('/api/v1/pods'));
    const isBuiltIn = (path) => /^\/api\/v1\/|^\/apis\/(?:apps|batch|\w+\.k8s\.io)\//.test(path);
    t.strictSame(
      requests().filter((path) => !isBuiltIn(path)),
      ['/apis'],
    );
  });

  const scope = 'Namespaced';
  const mice = minimalCrd('Mouse', { group: 'example.com', version: 'v3', scope });
  mice.spec.names.plural = 'mice';
  mice.metadata.name = 'mice.example.com';
  await plane.createCrds(
    minimalCrd('NodePool', { group: 'karpenter.sh' }),
    minimalCrd('EC2NodeClass', { group: 'karpenter.k8s.aws' }),
    minimalCrd('Rollout', { group: 'argoproj.io', version: 'v1alpha1', scope }),
    minimalCrd('ScaledJob', { group: 'keda.sh', version: 'v1alpha1', scope }),
    mice,
  );
  const rollout = custom('argoproj.io/v1alpha1', 'Rollout', 'web', { template: template('w') });
  const replicaSet = custom('apps/v1', 'ReplicaSet', 'web-abc', {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, ...template('w') },
  });
  Object.assign(replicaSet.metadata, ownedBy(rollout));
  await plane.create(replicaSet, pod('web-abc-1', 'w', { metadata: ownedBy(replicaSet), nodeName: 'w19' }));
  for (const object of [
    nodePool('windows', {}, { nodeClass: 'windows' }),
    ec2NodeClass('windows', 'windows2022@latest'),
    nodePool('broken', { [ARCH]: { Near: ['arm64'] } }),
    rollout,
    custom('keda.sh/v1alpha1', 'ScaledJob', 'queue', { jobTargetRef: { template: template('mistyped') } }),
    custom('example.com/v3', 'Mouse', 'grey', { pods: [template('mistyped')] }),
  ]) {
    const { code, stderr } = await plane.kubectl('create', object);
    if (code !== 0) throw new Error(stderr);
  }
  const BROKEN = 'NodePool "broken" is left out';

  await t.test('node pools and custom workloads are read', async (t) => {
    const { findings, patches, classes, stderr } = await json('audit', '-A');
    t.strictSame(
      findings.map(({ rule, kind, name, pods }) => [rule, kind, name, pods?.names]),
      [
        ['class-missing', 'ScaledJob', 'queue', undefined],
        ['pod-build-conflict', 'Rollout', 'web', ['web-abc-1']],
      ],
    );
    t.strictSame(
      [patches.map(({ kind }) => kind), classes.flatMap(({ build, pools }) => pools.map((pool) => [build, pool]))],
      [['Rollout'], [[BUILDS[2022], 'windows']]],
    );
    t.match(stderr, BROKEN);
    const web = await json('explain', 'rollout/web');
    t.match(web, { code: 0, status: { pod: 'web-abc-1' }, stderr: BROKEN });
    t.match(web.nodePools, [{ examples: ['windows'], build: BUILDS[2022], fits: true, runs: true }]);
    t.match(await command(['explain', 'jobset/web']), { code: 2, stderr: 'there is no JobSet "web"' });
    const checked = await command(['check', '-', '--cluster', '--strict'], pod('p', 'w'));
    t.match(checked, { code: 0, stderr: BROKEN }, 'only the pool can run the pod');
  });

  await t.test('a role that lacks those kinds gets notes, and the same exit code', async (t) => {
    const { code, stderr } = await command(['audit', '-n', 'kube-public', ...viewer]);
    t.equal(code, 0);
    t.strictSame(stderr.match(/(?<=note: RBAC hides )[^ ,]+/g), [
      'nodepools.karpenter.sh',
      'ec2nodeclasses.karpenter.k8s.aws',
      'rollouts.argoproj.io',
      'scaledjobs.keda.sh',
    ]);
  });

  await t.test('a server with that role is ready, and says once what it cannot read', async (t) => {
    const attempts = () => requests().filter((path) => path.endsWith('/v1/nodepools')).length;
    const before = attempts();
    const server = await serve(viewer);
    t.teardown(() => server.stop());
    await server.ready();
    // Each attempt is a streaming list and then a paged one.
    await until('a second attempt', () => attempts() >= before + 4);
    await server.stop('SIGKILL');
    t.match(
      server.logs().flatMap(({ resource, msg }) => (resource === 'nodepools' ? msg : [])),
      { length: 1, 0: /403.*cannot list resource "nodepools"/ },
    );
  });

  await t.test('the commands use the installed configuration', async (t) => {
    const workloads = [{ group: 'example.com', kind: 'Mouse', templates: ['spec.pods[]'] }];
    const config = { mode: 'audit', pods: { scope: 'all' }, workloads };
    const release = await Release.start(plane, { config });
    t.teardown(() => release.stop());
    await release.pod.logged(new RegExp(BROKEN));
    const USED = `note: the installed configuration was used, from the ConfigMap ${NAMESPACE}/runtimefit`;
    const labels = (await plane.get('configmap', 'runtimefit', '-n', NAMESPACE)).metadata.labels;
    const data = { 'config.yaml': 'rules: {class-missing: off}' };
    await plane.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'runtimefit', labels }, data });

    const audit = await json('audit');
    t.match(audit, { code: 0, stderr: `${USED}\n` });
    t.match(audit.findings[0], { rule: 'class-missing', kind: 'Mouse', name: 'grey' });
    t.match(await json('explain', 'mouse/grey'), { kind: 'Mouse', findings: [{ rule: 'class-missing' }] });
    t.match((await json('explain', 'rollout/web')).summary, 'mode: audit, so nothing places the pod');
    const conflicting = pod('p', undefined, { os: { name: 'linux' }, nodeSelector: { [OS]: 'windows' } });
    t.match(await command(['check', '-', '--cluster'], conflicting), {
      code: 1,
      stderr: `${USED}, without its mode: audit\n`,
    });

    await release.apply({ config: { pods: { scope: 'all' } } });
    await release.replacePods();
    await plane.create(pod('classless', undefined, { nodeSelector: { [BUILD]: BUILDS[2019] } }));
    t.notMatch((await json('explain', 'pod/classless')).summary, 'never sent');
    const given = await json('explain', 'pod/classless', '--config', tempFile('config.yaml', '{}'));
    t.match(given.summary, 'pods.scope is "class"');
    t.notMatch(given.stderr, 'configuration was used');
    t.match(await json('explain', 'pod/classless', ...viewer), {
      summary: 'pods.scope is "class"',
      stderr: 'the default configuration was used, because RBAC hides validatingwebhookconfigurations',
    });
  });
});
