// `images.identities` in the server and the commands, against stand-ins in a namespace with no route out.
import t from 'tap';
import { Clouds, serveIndex } from '../support/clouds.js';
import { isolate } from '../support/no-route.js';
import { ARCH, list, node, pod, review, workload } from '../support/objects.js';
import { runtimefit, tempFile, until } from '../support/process.js';
import { BASIC, standIn } from '../support/registry.js';
import { serve } from '../support/server.js';

const isolated = isolate();
const NODES = ['amd64', 'arm64'].map((name) => node(name, 'linux', { labels: { [ARCH]: name } }));

async function setUp(t, more = {}) {
  const clouds = await Clouds.start();
  t.teardown(() => clouds.stop());
  const identities = { ...clouds.identities, ...more };
  const images = { registries: Object.keys(identities), identities, wait: '20s' };
  const config = `--config=${tempFile('config.json', { pods: { scope: 'all' }, images })}`;
  const pods = Object.entries(clouds.hosts).map(([cloud, host]) => pod(cloud, undefined, { image: `${host}/app:1` }));
  return { clouds, pods, flags: [config, '--plain-http'] };
}

const stateOf = (...objects) => `--state=${tempFile('state.json', list(objects))}`;
async function command(args, env) {
  const { stdout, stderr } = await runtimefit([...args, '--registry', '--output=json'], { env });
  if (stdout === '') throw new Error(stderr);
  const { findings } = JSON.parse(stdout);
  const read = findings.filter(({ rule }) => rule === 'image-platform').map(({ name }) => name);
  return { read: read.sort(), notes: stderr };
}

await t.test('a command uses the identities only with --identities', isolated, async (t) => {
  const { clouds, pods, flags } = await setUp(t);
  const check = ['check', tempFile('pods.json', list(pods)), stateOf(NODES[0]), ...flags];
  const audit = ['audit', '-A', stateOf(NODES[0], ...pods), ...flags];
  t.strictSame((await command(check, clouds.env)).read, []);
  t.strictSame(clouds.asked, []);
  for (const args of [check, audit]) {
    t.strictSame(await command([...args, '--identities'], clouds.env), { read: ['aws', 'azure', 'google'], notes: '' });
  }
  const [, { spec }] = pods;
  const { image } = spec.containers[0];
  const state = stateOf(...NODES, workload('Deployment', 'web', undefined, { image }));
  const others = [
    { args: ['explain', 'deployment/web', state, '--registry'], shows: /linux\/arm64\b.*registry/ },
    { args: ['plan', '-A', '--retire=arm64', state, '--registry'], shows: /^rebuild Deployment/m },
    { args: ['pin', image, '--name=a', '--role=a'], shows: /\/app@sha256:/ },
  ];
  for (const { args, shows } of others) {
    const asked = clouds.asked.length;
    t.notMatch((await runtimefit([...args, ...flags], { env: clouds.env })).stdout, shows, `${args[0]} without it`);
    t.equal(clouds.asked.length, asked, 'no cloud was asked');
    t.match((await runtimefit([...args, ...flags, '--identities'], { env: clouds.env })).stdout, shows, args[0]);
  }
});

await t.test('the other logins are still tried', isolated, async (t) => {
  const host = await standIn(t, (request, response) => {
    if (request.headers.authorization === `Basic ${BASIC}`) serveIndex(request, response);
    else response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
  });
  const { clouds, flags } = await setUp(t, { [host]: 'google' });
  const file = tempFile('pod.json', pod('p', undefined, { image: `${host}/app:1` }));
  const logins = `--authfile=${tempFile('auth.json', { auths: { [host]: { auth: BASIC } } })}`;
  const args = ['check', file, stateOf(NODES[0]), ...flags, logins, '--identities'];
  t.strictSame((await command(args, clouds.env)).read, ['p'], "where the registry refuses the cloud's login");
  clouds.faults.metadata = () => [403, 'no binding'];
  const { read, notes } = await command(args, clouds.env);
  t.strictSame(read, ['p'], 'where the cloud gives none');
  t.match(notes, /the google identity gave no login for \S+: the metadata server at \S+ answered 403: no binding/);
});

await t.test('a token goes to no other host', isolated, async (t) => {
  const { clouds, pods, flags } = await setUp(t);
  const received = [];
  clouds.realmHost = await standIn(t, ({ headers }, response) => {
    received.push(headers.authorization);
    response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
  });
  const elsewhere = pod('other', undefined, { image: `${clouds.realmHost}/app:1` });
  const args = ['check', tempFile('pods.json', list([...pods, elsewhere])), stateOf(NODES[0]), ...flags];
  t.strictSame((await command([...args, '--identities'], clouds.env)).read, ['aws']);
  t.strictSame([...new Set(received)], [undefined]);
});

await t.test('the server', isolated, async (t) => {
  const { clouds, pods, flags } = await setUp(t);
  clouds.lifeSeconds = 4;
  const server = await serve([stateOf(...NODES), ...flags], { env: { ...clouds.env, AWS_ROLE_ARN: '' } });
  t.teardown(() => server.stop());
  const isPlaced = async ({ spec }, suffix) => {
    const object = pod('p', undefined, { image: spec.containers[0].image + suffix });
    return atob((await server.post('/mutate', review(object))).json.response.patch ?? '').includes('arm64');
  };
  const placeAll = (suffix) => Promise.all(pods.map((one) => isPlaced(one, suffix)));
  t.strictSame(await placeAll('a'), [true, true, true]);
  const expiry = Date.now() + 4100;
  clouds.lifeSeconds = 3600;
  clouds.faults.entra = () => [500];
  await until('the logins to expire', () => Date.now() > expiry);
  t.strictSame(await placeAll('b'), [true, false, true], 'it renews the logins that it can');
  t.match(await server.logged(/cloud/), {
    cause: /the azure identity gave no login for \S+: Entra ID at \S+ answered 500/,
  });
  t.notOk(
    clouds.secrets.some((secret) => server.stdout.includes(secret)),
    'the log holds no secret',
  );
});
