import t from 'tap';
import { fieldOf } from '#dist/index.js';
import { unreadPodsOf } from '#dist/report/unread.js';
import { runtimeClass } from '../support/objects.js';
import { runtimefit, tempFolder } from '../support/process.js';
import { STATE, application, helmRelease, valuesFor } from '../support/releases.js';
import { checkIn, yaml } from '../support/repository.js';

const template = { spec: { containers: [{ image: 'app:1' }] } };

await t.test('which objects of other kinds make pods', async (t) => {
  for (const { type, spec, rest, field, templates = [] } of [
    { type: 'helm.toolkit.fluxcd.io/v2 HelmRelease', field: 'spec' },
    { type: 'argoproj.io/v1alpha1 ApplicationSet', field: 'spec' },
    { type: 'app.k8s.io/v1beta1 Application' },
    { type: 'fluxcd.controlplane.io/v1 ResourceSet', spec: { resourcesTemplate: 'kind: HelmRelease' }, field: 'spec' },
    {
      type: 'fluxcd.controlplane.io/v1 ResourceSet',
      spec: { resources: [{ kind: 'Service' }], dependsOn: [{ kind: 'HelmRelease' }] },
    },
    {
      type: 'example.com/v1 Runner',
      spec: { groups: [{ template }, { template }], template },
      field: 'spec.groups[0].template.spec.containers',
      templates: ['spec.groups[].template', 'spec.template'],
    },
    { type: 'example.x-k8s.io/v1 Sandbox', spec: template.spec, field: 'spec.containers' },
    { type: 'tekton.dev/v1 Task', spec: { steps: [{ image: 'app:1' }] }, field: 'spec.steps' },
    {
      type: 'tekton.dev/v1 TaskRun',
      spec: { podTemplate: { runtimeClassName: 'gvisor' } },
      field: 'spec.podTemplate.runtimeClassName',
    },
    {
      type: 'argoproj.io/v1alpha1 Workflow',
      spec: { templates: [{ container: { image: 'app:1' } }] },
      field: 'spec.templates[0].container',
    },
    { type: 'example.com/v1 Tuning', spec: { containers: [{ name: 'app' }, null], runtimeClassName: '' } },
    { type: 'example.com/v1 Scan', rest: { status: template, metadata: template } },
    { type: 'example.com/v1 SidecarPolicy', spec: template },
    { type: 'policies.kyverno.io/v1 PolicyException', spec: template },
    { type: 'mutations.gatekeeper.sh/v1 Assign', spec: template },
    { type: 'apiextensions.k8s.io/v1 CustomResourceDefinition', spec: { default: template } },
    { type: 'v1 ConfigMap', rest: { data: { runtimeClassName: 'gvisor' } } },
  ]) {
    const [apiVersion, kind] = type.split(' ');
    const found = unreadPodsOf({ apiVersion, kind, spec, ...rest });
    t.strictSame([found && fieldOf(found.path), found?.templates ?? []], [field, templates], type);
  }
});

function custom(type, spec, metadata) {
  const [apiVersion, kind] = type.split(' ');
  return { apiVersion, kind, metadata: { name: 'a', ...metadata }, spec };
}

const withClass = (runtimeClassName) => ({ spec: { ...template.spec, runtimeClassName } });
const fields = ({ findings }) => findings.map(({ action, rule, field }) => `${action} ${rule} ${field}`);
const check = (objects, settings, files) =>
  checkIn(tempFolder({ ...STATE, ...files, 'a.yaml': yaml(...objects) }), ['a.yaml'], {
    state: ['.state.yaml'],
    ...settings,
  });

await t.test('a mistyped class is found in each template of a custom workload', async (t) => {
  const typo = withClass('gvisr');
  for (const { type, spec = { template: typo }, paths = ['spec.template'] } of [
    { type: 'argoproj.io/v1alpha1 Rollout' },
    { type: 'apps.openshift.io/v1 DeploymentConfig' },
    { type: 'serving.knative.dev/v1 Service' },
    { type: 'apps.kruise.io/v1beta1 StatefulSet' },
    {
      type: 'keda.sh/v1alpha1 ScaledJob',
      spec: { jobTargetRef: { template: typo } },
      paths: ['spec.jobTargetRef.template'],
    },
    {
      type: 'actions.github.com/v1alpha1 AutoscalingRunnerSet',
      spec: { template: typo, listenerTemplate: { spec: { runtimeClassName: 'gvisr', containers: [{}] } } },
      paths: ['spec.template', 'spec.listenerTemplate'],
    },
    {
      type: 'kubeflow.org/v1 PyTorchJob',
      spec: { pytorchReplicaSpecs: { Master: { template }, Worker: { template: typo } } },
      paths: ['spec.pytorchReplicaSpecs.Worker.template'],
    },
    { type: 'argoproj.io/v1alpha1 Rollout', spec: { workloadRef: { kind: 'Deployment', name: 'a' } }, paths: [] },
  ]) {
    const expected = paths.map((path) => `warn class-missing ${path}.spec.runtimeClassName`);
    t.strictSame(fields(await check([custom(type, spec)])), expected, type);
  }
});

await t.test('a custom workload is denied and patched as a Deployment is', async (t) => {
  const rollout = (more) =>
    custom('argoproj.io/v1alpha1 Rollout', { template: { spec: { ...withClass('windows').spec, ...more } } });
  const report = await check([runtimeClass('windows'), rollout(), rollout({ os: { name: 'linux' } })]);
  t.strictSame(fields(report), ['deny pod-os-conflict spec.template.spec.os.name']);
  t.match(report.patches, [{ kind: 'Rollout', patch: [{ path: '/spec/nodeSelector' }] }]);
});

await t.test('an unknown kind is unread, until the configuration has the entry that the warning gives', async (t) => {
  const runner = custom('example.com/v1 Runner', { groups: [{ template }, { template: withClass('gvisor') }] });
  const unread = await check([runner]);
  t.strictSame([unread.objects, unread.exitCode(false), unread.exitCode(true)], [0, 0, 1]);
  const entry = '{group: example.com, kind: Runner, templates: ["spec.groups[].template"]}';
  t.match(unread.findings[0].message, `Add ${entry} to "workloads"`);
  const read = await check([runner], { config: 'config.yaml' }, { 'config.yaml': `workloads: [${entry}]` });
  t.strictSame([read.objects, read.findings], [1, []]);
});

await t.test('the class in an unread object is still checked', async (t) => {
  const taskRun = (runtimeClassName) => custom('tekton.dev/v1 TaskRun', { podTemplate: { runtimeClassName } });
  const parameters = [{ name: 'pod.runtimeClassName', value: 'gvisr' }];
  for (const { object, field } of [
    { object: taskRun('gvisr'), field: 'spec.podTemplate.runtimeClassName' },
    { object: helmRelease('a', { values: valuesFor('gvisr') }), field: 'spec.values.pod.runtimeClassName' },
    { object: application('a', { helm: { parameters } }), field: 'spec.source.helm.parameters[0].value' },
    {
      object: application('a', { helm: { values: yaml(valuesFor('gvisr')) } }),
      field: 'spec.source.helm.values.pod.runtimeClassName',
    },
    ...['gvisor', '', '${CLASS}', '{{ .class }}'].map((name) => ({ object: taskRun(name) })),
  ]) {
    const found = fields(await check([object])).filter((each) => !each.includes('workload-unread'));
    t.strictSame(found, field ? [`warn class-missing ${field}`] : []);
  }
});

await t.test('an unread object can be allowed or baselined, and still counts as not judged', async (t) => {
  const task = (metadata) => custom('tekton.dev/v1 Task', { steps: [{ image: 'app:1' }] }, metadata);
  const allowed = await check([task({ annotations: { 'runtimefit.dev/allow': 'workload-unread' } })]);
  t.strictSame([allowed.findings, allowed.notJudged.map(({ reason }) => reason)], [[], ['unread']]);
  const folder = tempFolder({ 'a.yaml': yaml(task()) });
  await checkIn(folder, ['a.yaml'], { writeBaseline: 'known.json' });
  const known = await checkIn(folder, ['a.yaml'], { baseline: 'known.json' });
  t.strictSame([known.exitCode(true), known.baselined, known.notJudged.length], [0, 1, 1]);
});

await t.test('--verbose and JSON count the skipped kinds', async (t) => {
  const input = yaml(...['v1 Service', 'networking.k8s.io/v1 Ingress', 'v1 Service'].map((type) => custom(type)));
  const { stdout } = await runtimefit(['check', '-', '--verbose'], { input });
  t.match(stdout, '\nSkipped kinds: 2 Service, 1 Ingress.networking.k8s.io\n');
  const { summary } = JSON.parse((await runtimefit(['check', '-', '-o', 'json'], { input })).stdout);
  t.strictSame([summary.skipped, summary.skippedKinds], [3, { Service: 2, 'Ingress.networking.k8s.io': 1 }]);
});
