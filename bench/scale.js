// The chart's pod on a real API server with 5,000 nodes: cost, memory, hostile bodies and a new certificate.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from 'node:tls';
import { parseQuantity } from '#dist/kube/quantity.js';
import { makeCertificate } from '../certs/make.js';
import { ControlPlane } from '../test/support/control-plane.js';
import { inParallel, start, until } from '../test/support/process.js';
import { Release, project } from '../test/support/release.js';
import { TcpProxy } from '../test/support/tcp-proxy.js';
import { Driver, rates } from './support/driver.js';
import { median, memory } from './support/measure.js';
import { CLASS, POD_REVIEW, VALUES, fullNode } from './support/samples.js';

async function clusterOf(size) {
  const plane = await ControlPlane.start();
  await plane.create(CLASS);
  await inParallel(size, 8, (index) => plane.create(fullNode(index)));
  const route = await new TcpProxy().listen();
  route.targets = [{ host: '127.0.0.1', port: plane.port }];
  const release = await Release.start(plane, {}, { apiUrl: `https://127.0.0.1:${route.port}` });
  const driver = await Driver.open(release.pod, '/mutate', POD_REVIEW);
  const stop = () => Promise.all([driver.close(), route.close(), release.stop(), plane.stop()]);
  return { plane, route, pod: release.pod, driver, stop };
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

async function relist({ pod, route }) {
  const recoveries = () => pod.logs().filter(({ resource, level }) => resource === 'nodes' && level === 'info').length;
  const before = recoveries();
  route.reset();
  await until('a new list', () => recoveries() > before);
}

/** The longest that an ordinary request waits during a flood, which another process sends. */
async function longestWait(pod) {
  const options = { ...pod.tls, agent: new Agent({ keepAlive: true }) };
  await pod.post('/mutate', POD_REVIEW, options);
  const input = JSON.stringify({ ...pod.endpoint, ...pod.tls });
  const flood = start(process.execPath, ['bench/support/flood.js'], { input });
  let longest = 0;
  while (flood.code === undefined) {
    const started = performance.now();
    assert.equal((await pod.post('/mutate', POD_REVIEW, options)).status, 200);
    longest = Math.max(longest, performance.now() - started);
    await sleep(2);
  }
  assert.equal(flood.code, 0, flood.stderr);
  return longest;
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
  const [few, many] = await rates([small.driver, driver]);
  report('a pod request with 5,000 nodes against 50', few / many, 'x', { atMost: 1.2 });
  const stopChurn = churn(large.plane);
  const [steady, churning] = await rates([small.driver, driver]);
  report('node changes', stopChurn(), '/s');
  report('the same while nodes churn', steady / churning, 'x', { atMost: 1.2 });
  await small.stop();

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
  report('peak resident memory', memory(pod.pid, 'VmHWM'), 'MiB', { atMost: 175 });

  report('longest wait beside slow and 7 MiB bodies', await longestWait(pod), 'ms', { atMost: 150 });
  const limit = parseQuantity(VALUES.resources.limits.memory) / 2 ** 20;
  report('peak resident memory after them', memory(pod.pid, 'VmHWM'), 'MiB', { atMost: limit });
  report('a new certificate is served after', await swapSeconds(pod), 's', { atMost: 5 });
  await large.stop();
}
