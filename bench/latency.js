// Creating a pod through the API server. Each contender has a namespace, and they take turns.
import assert from 'node:assert/strict';
import { ControlPlane } from '../test/support/control-plane.js';
import { inNamespace, namespace } from '../test/support/objects.js';
import { until } from '../test/support/process.js';
import { Release } from '../test/support/release.js';
import { startContender } from './support/contender.js';
import { medians } from './support/measure.js';
import { CLASS, POD_REVIEW, fullNode, fullPod, times } from './support/samples.js';

const only = (name) => ({ matchLabels: { 'kubernetes.io/metadata.name': name } });

/** Registers a copy of the chart's entry for pods, for one namespace. With a stub, the copy calls that instead. */
async function copyEntry(plane, type, name, stub) {
  const { apiVersion, kind, webhooks } = await plane.get(`${type}webhookconfiguration`, 'runtimefit');
  const [entry] = webhooks;
  const clientConfig = stub
    ? { url: stub.url + entry.clientConfig.service.path, caBundle: btoa(stub.tls.ca) }
    : entry.clientConfig;
  await plane.create({
    apiVersion,
    kind,
    metadata: { name },
    webhooks: [{ ...entry, clientConfig, namespaceSelector: only(name) }],
  });
}

function registerPolicy(plane, patch) {
  const common = { apiVersion: 'admissionregistration.k8s.io/v1beta1', metadata: { name: 'policy' } };
  const operations = patch.map(
    ({ path, value }) => `JSONPatch{op: "add", path: "${path}", value: ${JSON.stringify(value)}}`,
  );
  const spec = {
    matchConstraints: {
      namespaceSelector: only('policy'),
      resourceRules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
    },
    reinvocationPolicy: 'Never',
    mutations: [{ patchType: 'JSONPatch', jsonPatch: { expression: `[${operations.join()}]` } }],
  };
  return plane.create(
    { ...common, kind: 'MutatingAdmissionPolicy', spec },
    { ...common, kind: 'MutatingAdmissionPolicyBinding', spec: { policyName: 'policy' } },
  );
}

export async function run(report) {
  const plane = await ControlPlane.start({
    apiFlags: {
      'feature-gates': 'MutatingAdmissionPolicy=true',
      'runtime-config': 'admissionregistration.k8s.io/v1beta1=true',
    },
  });
  const names = ['none', 'policy', 'stub', 'ours', 'once'];
  await plane.create(CLASS, ...times(50, fullNode));
  await plane.create(...names.map((name) => namespace(name, { 'runtimefit.dev/enabled': String(name === 'ours') })));
  const release = await Release.start(plane, { namespaces: { optIn: true } });
  // The pod takes the Service's address, so that nothing stands between it and the API server.
  release.proxy.close();
  await release.replacePods({ host: release.address, port: release.port });
  const patch = atob((await release.pod.post('/mutate', POD_REVIEW, release.pod.tls)).json.response.patch);
  const stub = await startContender('bench/contenders/fastify.js', { PATCH: patch });
  for (const type of ['mutating', 'validating']) await copyEntry(plane, type, 'stub', stub);
  await copyEntry(plane, 'mutating', 'once');
  await registerPolicy(plane, JSON.parse(patch));

  let count = 0;
  const create = async (name) => {
    const reply = await plane.post(inNamespace(name, fullPod(`web-${count++}`)));
    assert.equal(reply.text.includes('"nodeSelector":{"kubernetes.io/os":"windows"'), name !== 'none', reply.text);
    return true;
  };
  for (const name of names) await until(name, () => create(name), 30);
  const [none, policy, stubbed, ours, once] = await medians(
    names.map((name) => () => create(name)),
    600,
    300,
  );
  report('median pod creation with no webhook', none, 'ms');
  report('with a MutatingAdmissionPolicy', policy, 'ms');
  report('with a stub', stubbed, 'ms');
  report('with runtimefit', ours, 'ms');
  report('runtimefit against the stub', ours / stubbed, 'x', { atMost: 1.1 });
  report('runtimefit against the MutatingAdmissionPolicy', ours / policy, 'x');
  // No chart value gives this. It shows the price of validating a pod after the last mutating webhook has run.
  report('the same if pods were never sent to /validate', once / policy, 'x');
  await Promise.all([stub.stop(), release.stop(), plane.stop()]);
}
