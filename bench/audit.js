// `audit -A` and `plan -A` on a real API server with 50,000 pods, against fetching the same pages and discarding them.
// A fifth of the pods are on nodes that cannot run them. BENCH_PODS sets another number of pods, for a quick try.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { ControlPlane } from '../test/support/control-plane.js';
import { ROOT, inParallel, must, runtimefit } from '../test/support/process.js';
import { medians } from './support/measure.js';
import { CLASS, fullNode, fullPod } from './support/samples.js';

const PODS = Number(process.env.BENCH_PODS ?? 50_000);
const WORKLOADS = PODS / 10;
const NODES = PODS / 50;
const PRINT_PEAK = `--import=${pathToFileURL(join(ROOT, 'bench/support/print-peak.js'))}`;

/** The lists that have more than one page here, in the sizes that the commands ask for. */
const COLLECTIONS = ['/api/v1/nodes?limit=20', '/apis/apps/v1/statefulsets?limit=100', '/api/v1/pods?limit=100'];

/** Each workload has an image of its own, so that no two can be judged as one. */
function templateOf(group) {
  const { metadata, spec } = fullPod(undefined, 10);
  spec.containers[0].image = `registry.example.com/shop/app-${group}:3.1.4`;
  return { metadata, spec };
}

function statefulSet(group) {
  const template = templateOf(group);
  const spec = { replicas: 10, serviceName: 'web', selector: { matchLabels: template.metadata.labels }, template };
  return { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: `web-${group}` }, spec };
}

function boundPod(index) {
  const group = Math.floor(index / 10);
  const { metadata, spec } = templateOf(group);
  const owner = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: `web-${group}`, uid: 'u', controller: true };
  // Of each five nodes the third is 2019, and the fourth 2022. Each pod of a workload has a node to itself.
  const nodeName = `node-${((index * 5) % NODES) + (index % 5 === 0 ? 2 : 3)}`;
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name: `web-${group}-${index % 10}`, ownerReferences: [owner] },
    spec: { ...spec, nodeName },
  };
}

export async function run(report) {
  const plane = await ControlPlane.start();
  await plane.create(CLASS);
  await inParallel(NODES, 8, async (index) => void (await plane.create(fullNode(index))));
  await inParallel(WORKLOADS, 16, async (index) => void (await plane.create(statefulSet(index))));
  await inParallel(PODS, 16, async (index) => void (await plane.create(boundPod(index))));

  const peaks = { audit: 0, plan: 0 };
  async function command(name, ...flags) {
    const env = { ...plane.env, NODE_OPTIONS: PRINT_PEAK };
    const { stdout, stderr } = await runtimefit([name, '-A', '-o', 'json', ...flags], { env });
    peaks[name] = Math.max(peaks[name], Number(stderr.trimEnd().split('\n').at(-1)));
    return JSON.parse(stdout);
  }
  async function fetchOnly() {
    const pages = await must(process.execPath, [
      join(ROOT, 'bench/support/fetch-pages.js'),
      plane.kubeconfig,
      ...COLLECTIONS,
    ]);
    assert.ok(Number(pages) >= PODS / 100);
  }
  async function audit() {
    const { findings } = await command('audit');
    const misplaced = findings.filter(({ rule }) => rule === 'pod-build-conflict').map(({ pods }) => pods.count);
    assert.deepEqual(misplaced, Array(WORKLOADS).fill(2));
  }
  async function plan() {
    const { workloads } = await command('plan', '--retire', 'ltsc2022', '--add', 'ltsc2025');
    assert.equal(workloads.filter(({ verdict }) => verdict !== 'stays').length, WORKLOADS);
  }

  const [floor, ...times] = await medians([fetchOnly, audit, plan], 2, 0);
  const size = `${PODS.toLocaleString('en')} pods in ${WORKLOADS.toLocaleString('en')} workloads`;
  report(`fetching and discarding ${size}`, floor / 1000, 's');
  for (const [index, name] of ['audit', 'plan'].entries()) {
    report(`${name} of the same`, times[index] / 1000, 's');
    report(`${name} against fetching`, times[index] / floor, 'times', { atMost: 1.5 });
    report(`${name}'s peak resident memory`, peaks[name], 'MiB', { atMost: 300 });
  }
  await plane.stop();
}
