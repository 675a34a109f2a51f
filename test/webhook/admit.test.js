// A pod may be created the moment that its class is written, before the watch has delivered that class.
import t from 'tap';
import { LiveView } from '#dist/cluster/live-view.js';
import { defaultConfig } from '#dist/index.js';
import { admit } from '#dist/webhook/admit.js';
import { FakeApi } from '../support/fake-api.js';
import { patched } from '../support/judge.js';
import { BUILD, BUILDS, PROCESS, pod, review, runtimeClass } from '../support/objects.js';
import { until } from '../support/process.js';

const classFor = (build) => runtimeClass('moving', PROCESS, { build });
const nothing = () => {};
const log = { info: nothing, warn: nothing };

/** The watch stays at a class for 2019, while a read of that class gives one for 2022. */
async function servicesWithLateWatch(t) {
  const api = await FakeApi.start(t);
  api.intercept = ({ type, path }, response) => {
    if (path.endsWith('/runtimeclasses/moving')) return response.end(JSON.stringify(classFor('2022')));
    const list = { metadata: { resourceVersion: '1' }, items: [classFor('2019')] };
    return type === 'list' && path.endsWith('/runtimeclasses') && response.end(JSON.stringify(list));
  };
  const running = new AbortController();
  t.teardown(() => running.abort());
  const source = new LiveView(api.client, log).start(running.signal);
  await until('the view', () => source.waitingFor().length === 0);
  return { config: defaultConfig, failurePolicy: 'Ignore', source, log, metrics: { answered: nothing } };
}

const WRITES = [
  { title: 'a write of the class', write: review(classFor('2022')), build: 2022 },
  { title: 'a dry run of that write', write: review(classFor('2022'), { dryRun: true }), build: 2019 },
  { title: 'a write of another class', write: review(runtimeClass('other')), build: 2019 },
];

for (const { title, write, build } of WRITES) {
  await t.test(`after ${title}, a pod gets the build for ${build}`, async (t) => {
    const services = await servicesWithLateWatch(t);
    await admit('validate', write, services);
    const object = pod('p', 'moving');
    const { response } = JSON.parse(await admit('mutate', review(object), services));
    t.equal(patched(object, JSON.parse(atob(response.patch))).spec.nodeSelector[BUILD], BUILDS[build]);
  });
}
