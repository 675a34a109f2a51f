// The chart's pod on a real API server with 5,000 nodes: cost, memory, a new certificate.
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:tls';
import { makeCertificate } from '../certs/make.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { inParallel, until } from '../test/support/process.js';
import { Release, project } from '../test/support/release.js';
import { TcpProxy } from '../test/support/tcp-proxy.js';
import { Driver, rates, warmUp } from './support/driver.js';
import { median, memory } from './support/measure.js';
import { CLASS, POD_REVIEW, POOLS, fullNode } from './support/samples.js';

async function clusterOf(size) {
  const plane = await ControlPlane.start();
  await plane.create(CLASS);
  await inParallel(size, 8, (index) => plane.create(fullNode(index)));
  const route = await new TcpProxy().listen();
  route.targets = [{ host: '127.0.0.1', port: plane.port }];
  const release = await Release.start(plane, {}, { apiUrl: `https://127.0.0.1:${route.port}` });
  const driver = await Driver.open(release.pod, '/mutate', POD_REVIEW);
  const stop = () => Promise.all([driver.close(), route.close(), release.stop(), plane.stop()]);
  return { plane, route, release, pod: release.pod, driver, stop };
}

/** Relabels 50 nodes a second. The kubelets of 5,000 send 17 status updates a second, most of which we ignore. */
function churn(plane) {
  let count = 0;
  const started = performance.now();
  const timer = setInterval(() => void plane.put(fullNode((count * 37) % 5000, ++count)), 20);
  return () => {
    clearInterval(timer);
    return count / ((performance.now() - started) / 1000);
  };
}

/** Makes the pod list the nodes again. It misses a write, and a restarted API server has no history to replay. */
async function relist({ plane, route, pod }) {
  const lists = () => pod.logs().filter(({ resource, msg }) => resource === 'nodes' && /listed again/.test(msg)).length;
  const before = lists();
  const targets = route.targets.splice(0);
  route.reset();
  await plane.put(fullNode(0, `relist-${before}`));
  await plane.stopApiServer();
  await plane.startApiServer();
  route.targets = targets;
  await until('a new list', () => lists() > before);
}

async function swapSeconds(pod) {
  const { cert, key } = await makeCertificate();
  const started = performance.now();
  project(pod.tlsFolder, { 'tls.crt': cert, 'tls.key': key });
  await until('the new certificate', async () => {
    const socket = connect({ ...pod.endpoint, ca: cert });
    await once(socket, 'secureConnect');
    const { serialNumber } = socket.getPeerX509Certificate();
    socket.destroy();
    return serialNumber === new X509Certificate(cert).serialNumber;
  });
  return (performance.now() - started) / 1000;
}

export async function run(report) {
  const [small, large] = [await clusterOf(50), await clusterOf(5000)];
  const { pod, driver } = large;
  await warmUp([small.driver, driver]);
  const [few, many] = await rates([small.driver, driver]);
  report('a pod request with 5,000 nodes against 50', few / many, 'x', { atMost: 1.2 });
  const stopChurn = churn(large.plane);
  const [steady, churning] = await rates([small.driver, driver]);
  report('node changes', stopChurn(), '/s');
  report('the same while nodes churn', steady / churning, 'x', { atMost: 1.2 });
  await small.stop();

  await large.plane.define('karpenter.sh', 'NodePool', 'Cluster');
  await large.plane.create(...POOLS);
  await until('the pools', async () => (await pod.ops('/metrics')).text.includes('resource="nodepools"'));
  const resident = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    const samples = [];
    const timer = setInterval(() => samples.push(memory(pod.pid, 'VmRSS')), 100);
    await Promise.all([driver.send(50_000), relist(large)]);
    clearInterval(timer);
    resident.push(median(samples));
  }
  report('median resident memory over the first 50,000 of 200,000 requests', resident[0], 'MiB');
  report('over the last 50,000, against that', resident[3] / resident[0], 'x', { atMost: 1.05 });
  report('peak resident memory, with 200 node pools', memory(pod.pid, 'VmHWM'), 'MiB', { atMost: 175 });

  report('a new certificate is served after', await swapSeconds(pod), 's', { atMost: 5 });
  await large.stop();
}
