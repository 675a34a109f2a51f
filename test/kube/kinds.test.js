import t from 'tap';
import { parseConfig } from '#dist/config/parse.js';
import { kindName, podKinds } from '#dist/kube/kinds.js';
import { kindOf } from '#dist/kube/object.js';
import { fieldOf } from '#dist/kube/path.js';
import { editsInObject, pathInObject, readPods, relatedImagesOf } from '#dist/kube/pod.js';

const spec = { runtimeClassName: 'c', containers: [{ name: 'a', image: 'app' }] };
const template = { spec };
const ray = { headGroupSpec: { template }, workerGroupSpecs: [{ template }, {}, { template }] };
const rayFields = (at) =>
  ['headGroupSpec', 'workerGroupSpecs[0]', 'workerGroupSpecs[2]'].map((group) => `${at}.${group}.template`);
const runner = { group: 'example.com', kind: 'Runner', templates: ['spec.pod', 'spec.groups[].*'] };
const config = parseConfig({ workloads: [runner] });

function podsOf(type, content, declared = config) {
  const [apiVersion, kind] = type.split(' ');
  const object = { apiVersion, kind, spec: content };
  const known = kindOf(object, declared);
  return known && readPods(known, object, declared);
}

t.test('the pod templates of each kind are found', async (t) => {
  const plain = [
    'apps/v1 Deployment',
    'argoproj.io/v1alpha1 Rollout',
    'apps.openshift.io/v1 DeploymentConfig',
    'serving.knative.dev/v1 Service',
    'apps.kruise.io/v1alpha1 CloneSet',
    'apps.kruise.io/v1beta1 StatefulSet',
    'apps.kruise.io/v1alpha1 DaemonSet',
  ];
  const rows = [
    ...plain.map((type) => ({ type, content: { template }, fields: ['spec.template'] })),
    { type: 'argoproj.io/v1alpha1 Rollout', content: { workloadRef: {} }, fields: [] },
    { type: 'argoproj.io/v1alpha1 Rollout', content: { template: { metadata: {} } }, fields: [] },
    { type: 'argoproj.io/v1alpha1 Rollout', content: { template: 'text' }, fields: [] },
    {
      type: 'actions.github.com/v1alpha1 AutoscalingRunnerSet',
      content: { template, listenerTemplate: { spec: { containers: [{}] } } },
      fields: ['spec.template', 'spec.listenerTemplate'],
    },
    {
      type: 'keda.sh/v1alpha1 ScaledJob',
      content: { jobTargetRef: { template } },
      fields: ['spec.jobTargetRef.template'],
    },
    {
      type: 'jobset.x-k8s.io/v1alpha2 JobSet',
      content: { replicatedJobs: [{ template: { spec: { template } } }] },
      fields: ['spec.replicatedJobs[0].template.spec.template'],
    },
    {
      type: 'leaderworkerset.x-k8s.io/v1 LeaderWorkerSet',
      content: { leaderWorkerTemplate: { leaderTemplate: template, workerTemplate: template } },
      fields: ['spec.leaderWorkerTemplate.leaderTemplate', 'spec.leaderWorkerTemplate.workerTemplate'],
    },
    { type: 'ray.io/v1 RayCluster', content: ray, fields: rayFields('spec') },
    { type: 'ray.io/v1 RayJob', content: { rayClusterSpec: ray }, fields: rayFields('spec.rayClusterSpec') },
    { type: 'ray.io/v1 RayService', content: { rayClusterConfig: ray }, fields: rayFields('spec.rayClusterConfig') },
    {
      type: 'kubeflow.org/v1 PyTorchJob',
      content: { pytorchReplicaSpecs: { Master: { template }, Worker: { template } } },
      fields: ['spec.pytorchReplicaSpecs.Master.template', 'spec.pytorchReplicaSpecs.Worker.template'],
    },
    {
      type: 'kubeflow.org/v2beta1 MPIJob',
      content: { mpiReplicaSpecs: { Launcher: { template } } },
      fields: ['spec.mpiReplicaSpecs.Launcher.template'],
    },
    {
      type: 'operators.coreos.com/v1alpha1 ClusterServiceVersion',
      content: { install: { spec: { deployments: [{ spec: { template } }] } } },
      fields: ['spec.install.spec.deployments[0].spec.template'],
    },
    {
      type: 'example.com/v2 Runner',
      content: { pod: template, groups: [{ a: template, b: null }, 5] },
      fields: ['spec.pod', 'spec.groups[0].a'],
    },
    { type: 'karpenter.sh/v1 NodePool', content: { template }, fields: [] },
    { type: 'v1 Service', content: { template }, fields: undefined },
    { type: 'rollouts.kruise.io/v1alpha1 Rollout', content: { template }, fields: undefined },
    { type: 'example.org/v1 Runner', content: { pod: template }, fields: undefined },
  ];
  for (const { type, content, fields } of rows) {
    const found = podsOf(type, content)?.map(({ path }) => fieldOf(path));
    t.strictSame(found, fields, type);
  }
});

t.test("OpenKruise's DaemonSet is another kind than Kubernetes' own, and its pods have their nodes too", async (t) => {
  const [pod] = podsOf('apps.kruise.io/v1alpha1 DaemonSet', { template });
  t.not(pod.kind, 'DaemonSet');
  t.equal(kindName(pod.kind), 'DaemonSet');
  t.equal(pod.ofDaemonSet, true);
});

t.test('paths and edits lead into a template, and into a bare pod spec', async (t) => {
  const className = ['spec', 'runtimeClassName'];
  const edit = { op: 'replace', path: '/spec/runtimeClassName', value: 'd' };
  const [whole] = podsOf('example.com/v1 Runner', { pod: template });
  t.equal(fieldOf(pathInObject(whole, className)), 'spec.pod.spec.runtimeClassName');
  t.strictSame(editsInObject(whole, [edit]), [{ ...edit, path: '/spec/pod/spec/runtimeClassName' }]);
  const [bare] = podsOf('example.com/v1 Runner', { pod: spec });
  t.equal(bare.className, 'c');
  t.equal(fieldOf(pathInObject(bare, className)), 'spec.pod.runtimeClassName');
  t.equal(fieldOf(pathInObject(bare, ['metadata', 'labels'])), 'spec.pod');
  t.strictSame(editsInObject(bare, [edit]), [{ ...edit, path: '/spec/pod/runtimeClassName' }]);
  t.strictSame(editsInObject(bare, [edit, { op: 'add', path: '/metadata', value: {} }]), []);
});

t.test("an operator's related images are read", async (t) => {
  const object = { spec: { relatedImages: [{ image: 'a' }, { name: 'b' }, null] } };
  t.strictSame(relatedImagesOf('ClusterServiceVersion', object), ['a']);
  t.strictSame(relatedImagesOf('Deployment', object), []);
});

t.test('the configuration may give other paths for a custom workload that is built in', async (t) => {
  const own = parseConfig({ workloads: [{ group: 'argoproj.io', kind: 'Rollout', templates: ['spec.other'] }] });
  const found = podsOf('argoproj.io/v1alpha1 Rollout', { template, other: template }, own);
  t.strictSame(found[0].path, ['spec', 'other']);
  t.strictSame(podKinds(own), podKinds({}));
});

t.test('a faulty declaration is refused', async (t) => {
  const rows = [
    { change: { group: 'apps', kind: 'Deployment' }, says: 'workloads[0].kind: Deployment is built in' },
    { change: { group: 'karpenter.sh', kind: 'NodePool' }, says: 'workloads[0].kind: NodePool is built in' },
    { change: { group: 'example.com/v1' }, says: 'workloads[0].group: "example.com/v1" is not the group' },
    { change: { group: '' }, says: 'workloads[0].group: "" is not the group' },
    { change: { kind: 'runners' }, says: 'workloads[0].kind: "runners" is not a kind' },
    { change: { templates: ['spec.a', 'spec.b[0]'] }, says: 'workloads[0].templates[1]: "spec.b[0]" is not a path' },
    { change: { templates: ['.spec'] }, says: 'workloads[0].templates[0]: ".spec" is not a path' },
    { change: { templates: [''] }, says: 'workloads[0].templates[0]: "" is not a path' },
  ];
  for (const { change, says } of rows) {
    t.throws(() => parseConfig({ workloads: [{ ...runner, ...change }] }), { message: says }, says);
  }
  t.throws(() => parseConfig({ workloads: [runner, runner] }), { message: 'Runner of example.com is declared twice' });
});
