// A real control plane on loopback, the chart, the example nodes, and a short tour with kubectl.
import { ControlPlane } from '../test/support/control-plane.js';
import { MAIN, run, until } from '../test/support/process.js';
import { Release } from '../test/support/release.js';
import { CONTROL_PLANE, requireTools } from './tools.js';

requireTools(CONTROL_PLANE);
const interrupted = new Promise((resolve) => ['SIGINT', 'SIGTERM'].forEach((signal) => process.on(signal, resolve)));
void interrupted.then(() => process.exit());

console.log('# Starting etcd, kube-apiserver, kube-scheduler and kube-controller-manager');
const plane = await ControlPlane.start({ controllers: true });

async function show(comment, line, expected = 0) {
  const [program, ...args] = line.split(' ');
  const command = program === 'runtimefit' ? [process.execPath, [MAIN, ...args]] : [program, args];
  const { code, stdout, stderr } = await run(...command, { env: plane.env });
  console.log(`\n# ${comment}\n$ ${line}\n${(stderr + stdout).trimEnd()}`);
  if (code !== expected) throw new Error(`that should have ended with ${expected}, not ${code}`);
}

await plane.define('machineconfiguration.openshift.io', 'PinnedImageSet', 'Cluster');
await show('Linux, Windows Server 2019 and 2022 nodes', 'kubectl create -f examples/cluster/nodes.yaml');
console.log('\n# Installing the chart with Helm. With no kubelet here, its pod runs as a local process');
const release = await Release.start(plane);
await show('A handler that cannot exist', 'kubectl apply -f examples/rejected/handler.yaml', 1);
if (plane.minor >= 31) await show('One that no node has', 'kubectl apply -f examples/rejected/typo.yaml', 1);
await show('A pinned image with a tag', 'kubectl apply -f examples/rejected/tagged-set.yaml', 1);
await show('Good classes', 'kubectl apply -f examples/cluster/classes.yaml');
await show('A Deployment that names only its class', 'kubectl apply -f examples/accepted/web.yaml');
await until('the pods', async () => (await plane.get('pods')).items.filter(({ spec }) => spec.nodeName).length === 4);
const columns = 'NAME:.metadata.name,NODE:.spec.nodeName,SELECTOR:.spec.nodeSelector';
await show('Its pods are on 2022 nodes', `kubectl get pods -o custom-columns=${columns}`);
await show('An image for another release', 'kubectl apply -f examples/accepted/old-image.yaml');
await show('Why', 'runtimefit explain runtimeclass/windows-2022');

if (process.argv.includes('--keep')) {
  console.log(`\nThe cluster is up until Ctrl-C:\n  export KUBECONFIG=${plane.kubeconfig}`);
  await interrupted;
}
await release.stop();
await plane.stop();
