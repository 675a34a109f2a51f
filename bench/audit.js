// `runtimefit audit -A` on a real API server with 50,000 pods, a fifth of them on nodes that cannot run them.
import assert from 'node:assert/strict';
import { ControlPlane } from '../test/support/control-plane.js';
import { inParallel, runtimefit } from '../test/support/process.js';
import { CLASS, fullNode, fullPod } from './support/samples.js';

const PODS = 50_000;
const NODES = 1000;
const PRINT_PEAK = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

function boundPod(index) {
  const { metadata, spec, ...rest } = fullPod(`web-${index}`, 10);
  const group = Math.floor(index / 10);
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: `web-${group}`, uid: 'u', controller: true };
  // Of each five nodes the third is 2019, and the fourth 2022.
  const nodeName = `node-${((group * 5) % NODES) + (index % 5 === 0 ? 2 : 3)}`;
  return { ...rest, metadata: { ...metadata, ownerReferences: [owner] }, spec: { ...spec, nodeName } };
}

export async function run(report) {
  const plane = await ControlPlane.start();
  await plane.create(CLASS);
  await inParallel(NODES, 8, async (index) => void (await plane.create(fullNode(index))));
  await inParallel(PODS, 16, async (index) => void (await plane.create(boundPod(index))));
  const started = performance.now();
  const { stdout, stderr } = await runtimefit(['audit', '-A', '-o', 'json'], {
    env: { ...plane.env, NODE_OPTIONS: PRINT_PEAK },
  });
  report('an audit of 50,000 pods in 5,000 workloads', (performance.now() - started) / 1000, 's');
  const counted = JSON.parse(stdout).findings.reduce((sum, { pods }) => sum + pods.count, 0);
  assert.equal(counted, PODS / 5);
  report('its peak resident memory', Number(stderr) / 1024, 'MiB', { atMost: 300 });
  await plane.stop();
}
