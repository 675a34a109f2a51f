// The costliest legal pods and a flood of bodies, on 5,000 nodes. Times do not carry from one machine to the next, so
// each is held against bare Fastify on the same bodies, and its target is a fifth below that ratio for version 0.1.0.
import assert from 'node:assert/strict';
import { Agent } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { send } from '../test/support/http.js';
import { list, review } from '../test/support/objects.js';
import { start, tempFolder } from '../test/support/process.js';
import { releasedAt } from '../test/support/release.js';
import { CHART_ENV, serveAsChart, startContender } from './support/contender.js';
import { COSTLY_PODS, LIST_OF_BUILDS } from './support/costly-pods.js';
import { cpuSeconds, median, memory } from './support/measure.js';
import { CLASS, MEMORY_LIMIT, POD_REVIEW, POOLS, fullNode, times } from './support/samples.js';

const EARLIER = 'ab60cb7';

function callerOf({ url, tls }) {
  const options = { ...tls, agent: new Agent({ keepAlive: true }) };
  return async (route, body) => assert.equal((await send(url + route, { body, ...options })).status, 200);
}

/**
 * For each server, the most CPU time that a review takes, in milliseconds. A review's time is the median of five rounds.
 * A small one is sent once in a round, so that it finds nothing in a cache. A large one is sent eight times, and the mean
 * counts, so that it pays for collecting its own garbage and not for that of the others.
 */
async function costliest(servers, pods) {
  const bodies = pods.map((object) => JSON.stringify(review(object)));
  const reviews = bodies.flatMap((body) => ['/mutate', '/validate'].map((route) => [route, body]));
  const contenders = servers.map((server) => ({ ...server, call: callerOf(server), spent: reviews.map(() => []) }));
  for (let round = 0; round < 5; round++) {
    for (const [index, [route, body]] of reviews.entries()) {
      const count = body.length > 2 ** 16 ? 8 : 1;
      for (const { pid, call, spent } of contenders) {
        const before = cpuSeconds(pid);
        for (let sent = 0; sent < count; sent++) await call(route, body);
        spent[index].push(((cpuSeconds(pid) - before) * 1000) / count);
      }
    }
  }
  return contenders.map(({ spent }) => Math.max(...spent.map(median)));
}

/** The longest that an ordinary request waits during a flood, which another process sends. */
async function longestWait(server) {
  const call = callerOf(server);
  const body = JSON.stringify(POD_REVIEW);
  await call('/mutate', body);
  const { hostname: host, port } = new URL(server.url);
  const input = JSON.stringify({ host, port: Number(port), ...server.tls });
  const flood = start(process.execPath, ['bench/support/flood.js'], { input });
  let longest = 0;
  while (flood.code === undefined) {
    const started = performance.now();
    await call('/mutate', body);
    longest = Math.max(longest, performance.now() - started);
    await sleep(2);
  }
  assert.equal(flood.code, 0, flood.stderr);
  return longest;
}

export async function run(report) {
  const nodes = times(5000, fullNode).map((node) => ({ ...node, status: { ...node.status, images: undefined } }));
  const folder = tempFolder({ 'nodes.json': list([CLASS, ...nodes]), 'pools.json': list(POOLS) });
  const state = `--state=${folder}/nodes.json`;
  const released = await releasedAt(EARLIER);
  assert.ok(released, `this part needs the commit ${EARLIER}`);
  const [earlier, ours, pooled] = [
    await serveAsChart([state], released.main),
    await serveAsChart([state]),
    await serveAsChart([state, `--state=${folder}/pools.json`]),
  ];
  // The flood's bodies would fill the chart's heap, so bare Fastify may have as much as it needs.
  const bare = await startContender('bench/contenders/fastify.js', {
    NODE_OPTIONS: `${CHART_ENV.NODE_OPTIONS} --max-old-space-size=4096`,
  });

  const [floor, before, now, withPools] = await costliest([bare, earlier, ours, pooled], COSTLY_PODS);
  assert.equal(await ours.metric(/not_judged_total.*"size"/), 0, 'each is within the limits on a body');
  const target = { atMost: Number(((0.8 * before) / floor).toFixed(2)) };
  report('the costliest of the pods of version 0.1.0', now, 'CPU-ms');
  report(`version 0.1.0 against bare Fastify's costliest`, before / floor, 'x');
  report('this version against it', now / floor, 'x', target);
  report('the same with 200 node pools', withPools / floor, 'x', target);
  await pooled.stop();
  const [listBefore, listNow] = await costliest([earlier, ours], [LIST_OF_BUILDS]);
  report('a pod that lists 48,000 builds, which costs more than those', listNow, 'CPU-ms');
  report('the same against version 0.1.0', listNow / listBefore, 'x');

  const bareWait = await longestWait(bare);
  await bare.stop();
  const waits = [[], []];
  for (let round = 0; round < 3; round++) {
    for (const [index, server] of [earlier, ours].entries()) waits[index].push(await longestWait(server));
  }
  const [earlierWait, wait] = waits.map(median);
  report('longest wait beside slow and 7 MiB bodies', wait, 'ms');
  report("version 0.1.0 against bare Fastify's", (100 * earlierWait) / bareWait, '%');
  report('this version against it', (100 * wait) / bareWait, '%', {
    atMost: Number(((80 * earlierWait) / bareWait).toFixed(2)),
  });
  report('peak resident memory after the floods', memory(ours.pid, 'VmHWM'), 'MiB', { atMost: MEMORY_LIMIT });
  await Promise.all([earlier.stop(), ours.stop()]);
}
