// What node pools, uneven handlers and many teams add to the cost of a pod, on 5,000 nodes.
import assert from 'node:assert/strict';
import { patched } from '../test/support/judge.js';
import { list, review, runtimeClass } from '../test/support/objects.js';
import { tempFolder } from '../test/support/process.js';
import { serveAsChart } from './support/contender.js';
import { Driver, rates, warmUp } from './support/driver.js';
import { CLASS, POD_REVIEW, POOLS, fullNode, fullPod, times } from './support/samples.js';

const serveWith = (objects) => serveAsChart([`--state=${tempFolder({ 'state.json': list(objects) })}`]);
const podWith = (changes) => {
  const object = fullPod('web');
  return review({ ...object, spec: { ...object.spec, ...changes } }, { namespace: 'default' });
};

function nodesWith(change) {
  return times(5000, (index) => {
    const node = fullNode(index);
    delete node.status.images;
    change(node, index);
    return node;
  });
}

/** For each pair of a server and its reviews, the CPU time of /mutate and of /validate on the patched pod together. */
async function costs(...contenders) {
  const drivers = [];
  for (const [server, reviews] of contenders) {
    const final = [];
    for (const { request } of reviews) {
      const { text } = await server.post('/mutate', review(request.object, request));
      const patch = JSON.parse(atob(JSON.parse(text).response.patch ?? btoa('[]')));
      final.push(review(request.object, { ...request, object: patched(request.object, patch) }));
    }
    drivers.push(await Driver.open(server, '/mutate', reviews), await Driver.open(server, '/validate', final));
  }
  await warmUp(drivers);
  const all = await rates(drivers, 1.5);
  for (const driver of drivers) driver.close();
  return contenders.map((_, index) => 1 / all[2 * index] + 1 / all[2 * index + 1]);
}

async function poolsAndTeams(report) {
  const teamKey = (index) => `team-${index % 100}.example.com/nodes`;
  const nodes = nodesWith((node, index) => (node.metadata.labels[teamKey(Math.floor(index / 5))] = 'true'));
  const [plain, pooled] = [await serveWith([CLASS, ...nodes]), await serveWith([CLASS, ...nodes, ...POOLS])];
  const [without, withPools] = await costs([plain, [POD_REVIEW]], [pooled, [POD_REVIEW]]);
  report('a pod with 200 node pools, against none', withPools / without, 'x', { atMost: 1.2 });

  const ofTeams = (count) => times(count, (team) => podWith({ nodeSelector: { [teamKey(team)]: 'true' } }));
  const other = await serveWith([CLASS, ...nodes]);
  const [few, many] = await costs([plain, ofTeams(10)], [other, ofTeams(100)]);
  report('pods of 100 teams that select other label keys, against 10 teams', many / few, 'x', { atMost: 2 });
  await Promise.all([plain, pooled, other].map((server) => server.stop()));
}

async function handlers(report, poolLabel, title) {
  const nodes = nodesWith(({ metadata: { labels }, status }, index) => {
    labels['kubernetes.io/os'] = 'linux';
    delete labels['node.kubernetes.io/windows-build'];
    if (poolLabel) labels[poolLabel] = `group-${index % 20}`;
    status.runtimeHandlers = ['runc', 'crun', ...(index % 5 === 0 ? ['runsc'] : [])].map((name) => ({ name }));
  });
  const server = await serveWith([runtimeClass('everywhere', 'crun'), runtimeClass('some', 'runsc'), ...nodes]);
  const [even, uneven] = ['everywhere', 'some'].map((runtimeClassName) => podWith({ runtimeClassName }));
  const { text } = await server.post('/mutate', uneven);
  assert.equal(JSON.parse(text).response.patch !== undefined, poolLabel !== undefined, 'only pools can be excluded');
  const [ofEven, ofUneven] = await costs([server, [even]], [server, [uneven]]);
  report(title, ofUneven / ofEven, 'x', { atMost: 1.5 });
  await server.stop();
}

export async function run(report) {
  await poolsAndTeams(report);
  await handlers(report, 'eks.amazonaws.com/nodegroup', 'a handler that 4,000 nodes in 16 pools lack, against none');
  await handlers(report, undefined, 'the same, where the nodes have no pool label');
}
