import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import t from 'tap';
import { declarationOf, podKinds } from '#dist/kube/kinds.js';
import { valuesSchema } from '../../scripts/chart-schema.js';
import { CHART, podOf, render, template } from '../support/chart.js';
import { needs } from '../support/needs.js';
import { OS } from '../support/objects.js';
import { inParallel, run, tempFolder } from '../support/process.js';

const DEFAULTS = load(readFileSync(join(CHART, 'values.yaml'), 'utf8'));
/** Turns on each optional object, with a certificate mode that renders the same every time. */
const EVERYTHING = {
  certificate: { mode: 'certManager' },
  config: { images: { registries: ['a.example:5000'] } },
  autoscaling: { enabled: true },
  networkPolicy: { enabled: true },
  serviceMonitor: { enabled: true },
  alerts: { enabled: true },
  dashboard: { enabled: true },
  audit: { schedule: '@hourly' },
};

const reading = (images) => ({ config: { images: { registries: ['a.example'], ...images } } });
const serverPod = async (values, options) => podOf((await render(values, options))('Deployment')[0]).spec;

await t.test('values.schema.json is current', async (t) => {
  const written = JSON.parse(readFileSync(join(CHART, 'values.schema.json'), 'utf8'));
  t.strictSame(written, JSON.parse(JSON.stringify(valuesSchema)), 'run scripts/chart-schema.js');
  t.strictSame(Object.keys(valuesSchema.properties), ['global', 'enabled', ...Object.keys(DEFAULTS)]);
});

await t.test('rendering', needs('helm'), async (t) => {
  await t.test('the defaults', async (t) => {
    t.equal((await run('helm', ['lint', '--strict', '--kube-version=1.29.0', CHART])).code, 0);
    const all = await render({});
    const entries = all('WebhookConfiguration').flatMap(({ webhooks }) => webhooks);
    t.strictSame([...new Set(entries.map((entry) => `${entry.failurePolicy} ${entry.timeoutSeconds}`))], ['Ignore 2']);
    t.strictSame([...new Set(all('ClusterRole')[0].rules.flatMap(({ verbs }) => verbs))], ['get', 'list', 'watch']);
    const { replicas, template } = all('Deployment')[0].spec;
    t.strictSame([replicas, template.spec.nodeSelector], [2, { [OS]: 'linux' }]);
    t.match(template.spec.containers[0], {
      ports: [{ containerPort: 10250 }],
      securityContext: { readOnlyRootFilesystem: true },
    });
    t.notMatch(JSON.stringify(template), 'runAsUser', 'OpenShift assigns the user');
  });

  await t.test("under hostNetwork the port is not the kubelet's", async (t) => {
    const { spec } = (await render({ hostNetwork: true }))('Deployment')[0].spec.template;
    t.match(spec, { hostNetwork: true, containers: [{ ports: [{ containerPort: 10270 }] }] });
    t.ok(spec.containers[0].args.includes('--port=10270'));
  });

  await t.test('an injected caBundle is left out, and the same values render the same', async (t) => {
    for (const [mode, annotation, secretOf] of [
      ['certManager', 'cert-manager.io/inject-ca-from', (all) => all('Certificate').at(-1).spec.secretName],
      [
        'openshift',
        'service.beta.openshift.io/inject-cabundle',
        (all) => all('Service')[0].metadata.annotations['service.beta.openshift.io/serving-cert-secret-name'],
      ],
    ]) {
      const values = { certificate: { mode } };
      const all = await render(values);
      const { stdout } = await template(values);
      t.notMatch(stdout, /caBundle|kind: Secret/);
      t.equal((await template(values)).stdout, stdout);
      for (const { metadata } of all('WebhookConfiguration')) t.ok(metadata.annotations[annotation]);
      t.equal(all('Deployment')[0].spec.template.spec.volumes[0].secret.secretName, secretOf(all));
    }
  });

  await t.test('a value that is absent, as under --reuse-values, or null takes its default', async (t) => {
    const expected = (await render(EVERYTHING))();
    const { resources, nodeOptions, podSecurityContext, securityContext, podDisruptionBudget } = DEFAULTS;
    const meaningful = { resources, nodeOptions, podSecurityContext, securityContext, podDisruptionBudget };
    const chart = tempFolder();
    cpSync(CHART, chart, { recursive: true });
    writeFileSync(join(chart, 'values.yaml'), JSON.stringify(meaningful));
    t.strictSame((await render(EVERYTHING, { chart }))(), expected);
    const nulls = Object.keys(DEFAULTS).flatMap((key) => (key in meaningful ? [] : [[key, null]]));
    t.strictSame((await render({ ...Object.fromEntries(nulls), ...EVERYTHING }))(), expected);
    const [container] = (await serverPod({ resources: { limits: null }, nodeOptions: null })).containers;
    t.strictSame([container.resources, container.env[0].value], [{ requests: resources.requests }, '']);
  });

  await t.test('the values that other charts have', async (t) => {
    const all = await render({
      ...EVERYTHING,
      global: { imagePullSecrets: ['a', { name: 'b' }] },
      imagePullSecrets: [{ name: 'b' }],
      commonLabels: { team: 'x', 'app.kubernetes.io/name': 'other' },
      alerts: { enabled: true, labels: { team: 'x' } },
      nameOverride: 'fit',
      serviceAccount: { name: 'account', annotations: { role: 'reader' } },
      dnsPolicy: 'Default',
      readinessProbe: { timeoutSeconds: 9 },
      extraArgs: ['--context=a: b'],
      extraEnv: [{ name: 'NODE_OPTIONS', value: '' }],
      extraVolumes: [{ name: 'more', emptyDir: {} }],
      extraVolumeMounts: [{ name: 'more', mountPath: '/more' }],
    });
    const { metadata, spec } = podOf(all('Deployment')[0]);
    for (const { labels } of [metadata, ...all().map((object) => object.metadata)]) {
      t.match(labels, { team: 'x', 'app.kubernetes.io/name': /^fit/ });
    }
    const selected = all('Service')[0].spec.selector['app.kubernetes.io/name'];
    for (const job of [...all('CronJob'), ...all('Pod')].map(podOf)) {
      t.not(job.metadata.labels['app.kubernetes.io/name'], selected, 'the Service selects only the webhook');
      t.strictSame(job.spec.imagePullSecrets, spec.imagePullSecrets);
    }
    t.strictSame(spec.imagePullSecrets, [{ name: 'b' }, { name: 'a' }]);
    t.match(spec, { dnsPolicy: 'Default', serviceAccountName: 'account' });
    const named = (kind, name) => all(kind).find(({ metadata }) => metadata.name === name);
    t.strictSame(named('ServiceAccount', 'account').metadata.annotations, { role: 'reader' });
    t.equal(named('ClusterRoleBinding', 'runtimefit').subjects[0].name, 'account');
    const [{ readinessProbe, env, args, volumeMounts }] = spec.containers;
    t.match(readinessProbe, { httpGet: { path: '/readyz' }, periodSeconds: 3, timeoutSeconds: 9 });
    t.strictSame(
      env.filter(({ name }) => name === 'NODE_OPTIONS'),
      [{ name: 'NODE_OPTIONS', value: '' }],
    );
    t.equal(args.at(-1), '--context=a: b');
    t.strictSame([spec.volumes.at(-1).name, volumeMounts.at(-1).mountPath], ['more', '/more']);

    const own = await render({ serviceAccount: { create: false, name: 'account' }, rbac: { create: false } });
    const names = [...own('ServiceAccount'), ...own('Role'), ...own('RoleBinding')].map(
      ({ metadata }) => metadata.name,
    );
    t.strictSame(names, ['runtimefit-self-test']);
  });

  await t.test('the container has a group, unless the user or OpenShift chooses it', async (t) => {
    const groupOf = async (...args) => (await serverPod(...args)).containers[0].securityContext.runAsGroup;
    t.equal(await groupOf({}), 65532);
    t.equal(await groupOf({ securityContext: { runAsGroup: 0 } }), 0);
    t.equal(await groupOf({ podSecurityContext: { runAsUser: 7, runAsGroup: 7 } }), undefined);
    t.equal(await groupOf({}, { flags: ['--api-versions=security.openshift.io/v1'] }), undefined);
  });

  await t.test('a tag that YAML reads as a number keeps its digits', async (t) => {
    const imageOf = async (...args) => (await serverPod(...args)).containers[0].image;
    t.equal(await imageOf({ image: { tag: 20261225 } }), 'runtimefit:20261225');
    t.equal(await imageOf({}, { flags: ['--set=image.tag=0'] }), 'runtimefit:0');
  });

  await t.test('every release name gives a name that a Service can have', async (t) => {
    for (const [name, expected] of Object.entries({ '1st': 'runtimefit-1st', 'a.b': 'a-b-runtimefit' })) {
      t.equal((await render({}, { name }))('Service')[0].metadata.name, expected);
    }
  });

  await t.test('the registry values do nothing, and grant nothing, until a registry is listed', async (t) => {
    const registry = { pullSecret: 'a', clusterPullSecret: true, podPullSecrets: { enabled: true }, plainHttp: true };
    const certificate = { mode: 'certManager' };
    t.strictSame((await render({ certificate, registry }))(), (await render({ certificate }))());
  });

  await t.test('the NetworkPolicy opens the ports of the registries, mirrors and proxies', async (t) => {
    const all = await render({
      ...reading({ registries: ['a.example', '[::1]', 'b.example:5000'], wait: '1.5s' }),
      registry: { mirrors: '[[registry]]\nlocation = "a.example"\n[[registry.mirror]]\nlocation="c.example:8443/a"\n' },
      proxy: { httpsProxy: 'http://user:1@proxy.example:3128/', httpProxy: 'http://proxy.example', noProxy: '.svc' },
      networkPolicy: { enabled: true, extraEgress: [{ ports: [{ port: 7 }] }] },
    });
    const portsOf = ({ spec }) => spec.egress.map(({ ports }) => ports.map(({ port }) => port).join());
    t.strictSame(all('NetworkPolicy').map(portsOf), [
      ['443,6443', '53,53', '5353,5353', '443,5000,8443,3128,80', '7'],
      ['443,6443', '53,53', '7'],
    ]);
    t.match(podOf(all('Deployment')[0]).spec.containers[0].env, [
      { name: 'HTTPS_PROXY', value: 'proxy.example:3128' },
      { name: 'HTTP_PROXY' },
      { name: 'NODE_OPTIONS' },
      { name: 'NO_PROXY', value: '$(KUBERNETES_SERVICE_HOST),.svc' },
    ]);
  });

  await t.test('GKE finds no entry unsafe', async (t) => {
    for (const { name, rules, namespaceSelector } of (await render({}))('WebhookConfiguration').flatMap(
      ({ webhooks }) => webhooks,
    )) {
      const leftOut = namespaceSelector?.matchExpressions[0].values ?? [];
      const scope = ['kube-system', 'kube-node-lease'].every((each) => leftOut.includes(each))
        ? 'Namespaced'
        : 'Cluster';
      t.strictSame([...new Set(rules.map((rule) => rule.scope))], [scope], name);
    }
  });

  await t.test("the audit may list each kind of workload, the user's own included", async (t) => {
    const workloads = ['Runner', 'Proxy', 'Gateway', 'Sandbox'].map((kind) => ({
      group: 'example.com',
      kind,
      templates: ['spec'],
    }));
    const roles = (await render({ audit: { schedule: '@hourly' }, config: { workloads } }))('ClusterRole');
    const granted = roles
      .find(({ metadata }) => metadata.name === 'runtimefit-audit')
      .rules.flatMap(({ apiGroups, resources }) => resources.map((resource) => `${resource}.${apiGroups}`));
    const wanted = [
      ...[...podKinds({}), 'NodePool', 'EC2NodeClass']
        .map(declarationOf)
        .map(({ resource, group }) => `${resource}.${group}`),
      ...['runners', 'proxies', 'gateways', 'sandboxes'].map((resource) => `${resource}.example.com`),
    ];
    t.strictSame(
      wanted.filter((resource) => !granted.includes(resource)),
      [],
    );
  });

  await t.test('pods that read images get what their cloud identities need', async (t) => {
    const identities = { 'a.example': 'aws', 'b.example:5000': 'azure', 'c.example': 'google' };
    const audit = { schedule: '@hourly', readImages: true };
    const all = await render({ ...reading({ identities }), audit, networkPolicy: { enabled: true } });
    const pods = ['Deployment', 'CronJob', 'Pod'].map((kind) => podOf(all(kind)[0]));
    t.strictSame(
      pods.map(({ metadata }) => metadata.labels['azure.workload.identity/use']),
      ['true', 'true', undefined],
    );
    t.ok(pods[1].spec.containers[0].args.includes('--identities'));
    const textOf = ({ to = [], ports }) =>
      [...to.map(({ ipBlock }) => ipBlock.cidr), ...ports.map(({ port }) => port)].join();
    for (const { spec } of all('NetworkPolicy')) {
      t.strictSame(spec.egress.slice(3).map(textOf), [
        '443,5000',
        '169.254.170.23/32,fd00:ec2::23/128,80',
        '169.254.169.254/32,80,8080',
        '169.254.169.252/32,988,987',
      ]);
    }
    const unused = {
      config: { images: { identities } },
      audit: { schedule: '@hourly' },
      networkPolicy: { enabled: true },
    };
    t.notMatch(
      (await template(unused)).stdout,
      /ipBlock|azure\.workload|--identities/,
      'and other pods get none of it',
    );
  });

  await t.test('without the webhook, only the audit is installed', async (t) => {
    const all = await render({ ...EVERYTHING, webhook: { enabled: false }, config: { mode: 'audit' } });
    t.strictSame(
      all()
        .map(({ kind, metadata }) => `${kind}/${metadata.name}`)
        .sort(),
      [
        'ClusterRole/runtimefit-audit',
        'ClusterRoleBinding/runtimefit-audit',
        'ConfigMap/runtimefit',
        'CronJob/runtimefit-audit',
        'NetworkPolicy/runtimefit-jobs',
        'ServiceAccount/runtimefit-audit',
      ],
    );
    t.strictSame(load(all('ConfigMap')[0].data['config.yaml']), { mode: 'no-webhook' });
  });

  await t.test('a wrong value is refused by name', async (t) => {
    const cases = [
      [{ replicas: 3 }, 'replicas'],
      [{ config: { rules: { 'handler-tpyo': 'off' } } }, 'handler-tpyo'],
      [{ webhook: { failurePolicy: { workloads: 'Fail' } } }, 'workloads'],
      [{ hostPorts: { webhook: 10250 } }, 'hostPorts'],
      [{ ports: { ops: 10250 } }, 'ports.webhook and ports.ops are both 10250'],
      [{ hostNetwork: true, hostPorts: { ops: 10270 } }, 'hostPorts.webhook and hostPorts.ops'],
      [{ image: { tag: 2026122512000000 } }, 'Put it in quotes'],
      [{ certificate: { client: { names: ['a'] } } }, 'certificate.client.caBundle'],
      [{ certificate: { client: { caBundle: 'ca.crt' } } }, 'BEGIN CERTIFICATE'],
      [reading({ wait: 2 }), 'Set config.images.wait to at most 1500ms'],
      [reading({ wait: '1501 ms' }), 'at most 1500ms'],
      [reading({ wait: '1m' }), 'not a duration'],
      [{ ...reading(), webhook: { timeoutSeconds: 1 } }, 'config.images.wait is 1s'],
      [{ ...reading({ registries: ['a.example:*'] }), networkPolicy: { enabled: true } }, 'networkPolicy.extraEgress'],
      [{ proxy: { httpsProxy: 'proxy.example:3128' } }, 'httpsProxy'],
      [{ audit: { schedule: '@hourly', serviceAccount: { name: 'runtimefit' } } }, 'must not be able to write'],
      [{ webhook: { enabled: false } }, 'Set audit.schedule'],
      [{ config: { mode: 'no-webhook' } }, 'Set webhook.enabled to false'],
      [{ fullnameOverride: '1st' }, 'Set fullnameOverride to a name that starts with a letter'],
      [{ serviceAccount: { create: false } }, 'serviceAccount.name'],
      [{ autoscaling: { enabled: true, minReplicas: 7 } }, 'autoscaling.maxReplicas'],
      [{ certificate: { mode: 'existing' } }, 'certificate.existing.secretName'],
      [{ certificate: { mode: 'existing', existing: { secretName: 'a' } } }, 'certificate.existing.caBundle'],
    ];
    await inParallel(cases.length, 2, async (index) => {
      const [values, message] = cases[index];
      t.match(await template(values), { code: 1, stderr: message }, message);
    });
  });
});
