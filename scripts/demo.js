// A short tour with kubectl, on a real control plane and a real registry on loopback, with the chart and the example nodes.
import { ControlPlane } from '../test/support/control-plane.js';
import { addKarpenter, nodePool } from '../test/support/karpenter.js';
import { boundNodes, pushFor } from '../test/support/mixed-cluster.js';
import { ARCH, node, pod } from '../test/support/objects.js';
import { COMMAND, run, until } from '../test/support/process.js';
import { Registry } from '../test/support/registry.js';
import { Release } from '../test/support/release.js';
import { CONTROL_PLANE, requireTools } from './tools.js';

requireTools([...CONTROL_PLANE, 'docker-registry']);
const interrupted = new Promise((resolve) => ['SIGINT', 'SIGTERM'].forEach((signal) => process.on(signal, resolve)));
void interrupted.then(() => process.exit());

console.log('# Starting etcd, kube-apiserver, kube-scheduler, kube-controller-manager and a registry');
const [plane, registry] = await Promise.all([ControlPlane.start({ controllers: true }), Registry.start()]);

async function show(comment, line, expected = 0) {
  const [program, ...args] = line.split(' ');
  const command = program === 'runtimefit' ? [process.execPath, [COMMAND, ...args]] : [program, args];
  const { code, stdout, stderr } = await run(...command, { env: plane.env });
  console.log(`\n# ${comment}\n$ ${line}\n${(stderr + stdout).trimEnd()}`);
  if (code !== expected) throw new Error(`that should have ended with ${expected}, not ${code}`);
}

await plane.define('machineconfiguration.openshift.io', 'PinnedImageSet', 'Cluster');
await addKarpenter(plane);
await show('Linux, Windows Server 2019 and 2022 nodes', 'kubectl create -f examples/cluster/nodes.yaml');
await pushFor(registry, 'shop/billing:1.4', ['windows-2019']);
await pushFor(registry, 'shop/api:1.4', ['linux-amd64', 'linux-arm64']);
await pushFor(registry, 'shop/encoder:1.4', ['linux-arm64']);
const deploy = (app) => `kubectl create deployment ${app} --replicas=4 --image=${registry.host}/shop/${app}:1.4`;

const getPods = (app) =>
  `kubectl get pods -l app=${app} -o custom-columns=NAME:.metadata.name,NODE:.spec.nodeName,SELECTOR:.spec.nodeSelector`;

async function showPods(comment, app) {
  await boundNodes(plane, 'default', app, 4);
  await show(comment, getPods(app));
}

await show('A Deployment with no class and no selector. Its image is for Windows Server 2019 only', deploy('billing'));
await showPods('Without runtimefit, the scheduler puts its pods on any node', 'billing');
await show('Remove it', 'kubectl delete deployment billing');
// No kubelet confirms that the pods have stopped.
await until('the ReplicaSet to go', async () => (await plane.get('replicasets')).items.length === 0);
await plane.kubectl('delete', 'pods', '--all', '--force');

console.log('\n# Installing the chart with pods.scope: all, and with the registry in images.registries');
console.log('# There is no kubelet here, so its pod runs as a local process');
const config = { pods: { scope: 'all' }, images: { registries: [registry.host] } };
const release = await Release.start(plane, { config, registry: { plainHttp: true } });
await show('The same Deployment', deploy('billing'));
await showPods('Every pod is on a 2019 node', 'billing');
await show('A Deployment whose image is for Linux', deploy('api'));
await showPods('Every pod is on a Linux node', 'api');

await plane.kubectl('create', nodePool('graviton', { [ARCH]: ['arm64'] }));
await show('A Karpenter pool of arm64 nodes, which is at zero', 'kubectl get nodepools -o name');
await until('the webhook to see the pool', async () => {
  const probe = pod('probe', undefined, { image: `${registry.host}/shop/encoder:1.4` });
  return (await plane.post(probe, '?dryRun=All')).json.spec.nodeSelector?.[ARCH];
});
await show('A Deployment whose image is for arm64 only', deploy('encoder'));
await until('its pods', async () => (await plane.get('pods', '-l', 'app=encoder')).items.length === 4);
await show('Its pods stay off the amd64 nodes, and their selector tells Karpenter what to launch', getPods('encoder'));
console.log('\n# There is no Karpenter here, so the demo adds the node');
await plane.create(
  node('graviton-1', 'linux', {
    labels: { [ARCH]: 'arm64', 'karpenter.sh/nodepool': 'graviton' },
    handlers: ['runc', 'runsc'],
  }),
);
await showPods('Every pod is on the new node', 'encoder');

await show('A handler that cannot exist', 'kubectl apply -f examples/rejected/handler.yaml', 1);
if (plane.minor >= 31) await show('A handler that no node has', 'kubectl apply -f examples/rejected/typo.yaml', 1);
await show('A pinned image with a tag', 'kubectl apply -f examples/rejected/tagged-set.yaml', 1);
await show('RuntimeClasses that are correct', 'kubectl apply -f examples/cluster/classes.yaml');
await show('A Deployment that names only its class', 'kubectl apply -f examples/accepted/web.yaml');
await showPods('Its pods are on 2022 nodes', 'web');
await show('An image for another Windows version than its class', 'kubectl apply -f examples/accepted/old-image.yaml');
await show('What the class needs, and which nodes fit it', 'runtimefit explain runtimeclass/windows-2022');

if (process.argv.includes('--keep')) {
  console.log(`\nThe cluster is up until Ctrl-C:\n  export KUBECONFIG=${plane.kubeconfig}`);
  await interrupted;
}
await Promise.all([release, registry, plane].map((running) => running.stop()));
