import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import t from 'tap';
import { parseConfig } from '#dist/index.js';
import { Identities } from '#dist/registry/logins/identities.js';
import { Clouds } from '../support/clouds.js';
import { isolate } from '../support/no-route.js';
import { listen, tempFile, until } from '../support/process.js';
import { standIn } from '../support/registry.js';

const isolated = isolate();
const ECR = '111122223333.dkr.ecr.ap-south-1.amazonaws.com';

async function setUp(t, { env, timeoutMs = 30_000 } = {}) {
  const clouds = await Clouds.start();
  t.teardown(() => clouds.stop());
  const failures = [];
  const hosts = new Map(Object.entries({ ...clouds.identities, [ECR]: 'aws' }));
  const options = { plainHttp: true, timeoutMs, env: { ...clouds.env, ...env } };
  const identities = new Identities(hosts, { ...options, onFailure: (cause) => failures.push(cause) });
  return { clouds, failures, identities, find: (cloud) => identities.find(clouds.hosts[cloud]) };
}

/** Moves the clock of the product and of the stand-ins forward. */
function clock(t) {
  const { now } = Date;
  let ahead = 0;
  Date.now = () => now() + ahead;
  t.teardown(() => (Date.now = now));
  return (seconds) => (ahead += seconds * 1000);
}

const SOURCES = [
  { name: 'an IAM role for the service account', cloud: 'aws', asked: ['sts', 'ecr'] },
  { name: 'EKS Pod Identity', cloud: 'aws', env: { AWS_ROLE_ARN: '' }, asked: ['agent', 'ecr'] },
  { name: 'Entra Workload ID', cloud: 'azure', asked: ['entra', 'exchange'] },
  { name: "GKE's metadata server", cloud: 'google', asked: ['metadata'] },
];

for (const { name, cloud, env, asked } of SOURCES) {
  await t.test(name, isolated, async (t) => {
    const wait = clock(t);
    const { clouds, failures, find } = await setUp(t, { env });
    clouds.lifeSeconds = 600;
    const [first, ...others] = await Promise.all(Array.from({ length: 20 }, () => find(cloud)));
    t.ok(clouds.accepts(cloud, first.basic), 'the registry takes the login');
    t.equal(first.onlyFor, clouds.hosts[cloud]);
    t.ok(others.every((login) => login === first));
    wait(200);
    t.equal(await find(cloud), first);
    t.strictSame(clouds.asked, asked, 'one exchange served them all');

    writeFileSync(clouds.tokenFile, 'rotated');
    wait(200);
    t.equal(await find(cloud), first, 'past half of its life, nobody waits for the renewal');
    await until('the renewal', async () => (await find(cloud)) !== first);
    t.strictSame(clouds.asked, [...asked, ...asked]);
    wait(700);
    t.ok(clouds.accepts(cloud, (await find(cloud)).basic), 'an expired login is never given');
    t.strictSame(failures, []);
  });
}

await t.test('hosts', isolated, async (t) => {
  const { clouds, identities, find } = await setUp(t);
  for (const host of ['127.0.0.1', `${clouds.hosts.aws}0`, 'other.azurecr.io', `a.${ECR}`, 'constructor']) {
    t.equal(await identities.find(host), undefined, `${host} has no identity`);
  }
  t.strictSame(clouds.asked, []);
  await identities.find(ECR.toUpperCase());
  t.equal(clouds.region, 'ap-south-1', "the region is the host's");
  await find('aws');
  t.equal(clouds.region, 'eu-west-1', "or else the pod's");
});

await t.test('an outage', isolated, async (t) => {
  const wait = clock(t);
  const { clouds, failures, find } = await setUp(t);
  const first = await find('google');
  clouds.faults.metadata = () => [500];
  wait(1000);
  t.equal(await find('google'), first);
  await until('the failure', () => failures.length > 0);
  t.equal(await find('google'), first, 'a login outlasts a failed renewal');
  t.equal(clouds.asked.length, 2, 'which is not tried again at once');
  wait(3600);
  t.equal(await find('google'), undefined);
  clouds.faults = {};
  wait(11);
  t.ok(clouds.accepts('google', (await find('google')).basic), 'it recovers');
});

const never = () => new Promise(() => {});
// prettier-ignore
const FAILURES = [
  { cloud: 'aws', env: { AWS_ROLE_ARN: '', AWS_CONTAINER_CREDENTIALS_FULL_URI: '' }, says: 'Annotate the service account with eks.amazonaws.com/role-arn' },
  { cloud: 'aws', env: { AWS_REGION: '' }, says: 'Set AWS_REGION' },
  { cloud: 'aws', env: { AWS_ENDPOINT_URL_STS: 'sts' }, says: 'AWS_ENDPOINT_URL_STS is not an HTTP or HTTPS address' },
  { cloud: 'aws', env: { AWS_WEB_IDENTITY_TOKEN_FILE: '/absent' }, says: 'cannot read /absent, which AWS_WEB_IDENTITY_TOKEN_FILE names: no such file' },
  { cloud: 'aws', env: { AWS_ROLE_ARN: 'other' }, says: /STS at \S+ answered 403: Not authorized to perform sts:AssumeRoleWithWebIdentity$/ },
  { cloud: 'aws', service: 'ecr', fault: ({ secrets }) => [400, JSON.stringify({ message: `Bad token ${secrets[1]}\u001b[2J` })], says: /answered 400: Bad token …\\u001b\[2J$/ },
  { cloud: 'aws', service: 'ecr', fault: () => [200, '{"authorizationData":[]}'], says: 'the ECR API sent no authorizationToken' },
  { cloud: 'azure', env: { AZURE_TENANT_ID: '' }, says: 'label the pod azure.workload.identity/use: "true"' },
  { cloud: 'azure', env: { AZURE_CLIENT_ID: 'other' }, says: /answered 401: AADSTS700213: No matching federated identity record found.$/ },
  { cloud: 'azure', service: 'exchange', fault: () => [403, '{"errors":[{"message":"client is not allowed"}]}'], says: 'answered 403: client is not allowed' },
  { cloud: 'azure', service: 'entra', fault: () => [502, '<html>Bad gateway'], says: /answered 502$/ },
  { cloud: 'google', env: { GCE_METADATA_HOST: '127.0.0.1:1' }, says: 'cannot reach the metadata server at 127.0.0.1:1: connection refused' },
  { cloud: 'google', service: 'metadata', fault: () => [200, 'x'.repeat(2 ** 17)], says: 'it sent over 64 KiB' },
  { cloud: 'google', service: 'metadata', fault: never, timeoutMs: 100, says: 'no answer in 0.1 s' },
];

await t.test('a failure gives its cause, and no secret', isolated, async (t) => {
  for (const { cloud, service, fault, says, ...setting } of FAILURES) {
    const { clouds, failures, find } = await setUp(t, setting);
    clouds.faults[service] = () => fault(clouds);
    t.equal(await find(cloud), undefined, String(says));
    t.equal(failures.length, 1);
    t.match(failures[0], `the ${cloud} identity gave no login for ${clouds.hosts[cloud]}: `);
    t.match(failures[0], says);
    t.notOk(clouds.secrets.some((secret) => failures[0].includes(secret.slice(0, 20))));
  }
});

await t.test('an exchange follows no redirect', isolated, async (t) => {
  const { clouds, failures, find } = await setUp(t);
  const other = await standIn(t, () => t.fail('the other host was asked'));
  clouds.faults.exchange = () => [307, '', { location: `http://${other}/oauth2/exchange` }];
  t.equal(await find('azure'), undefined);
  t.match(failures, ['answered 307']);
});

await t.test("the clouds' services are asked through the proxy, and a node's agents are not", isolated, async (t) => {
  const { clouds } = await setUp(t);
  // This address reaches the stand-in too, and unlike 127.0.0.1 it is not exempt from a proxy.
  const host = clouds.host.replace('127.0.0.1', '0.0.0.0');
  const env = JSON.parse(JSON.stringify({ ...clouds.env, AWS_ROLE_ARN: '' }).replaceAll(clouds.host, host));
  const proxied = [];
  const proxy = createServer((_, response) => proxied.push('request') && response.writeHead(403).end());
  proxy.on('connect', (_, socket) => proxied.push('tunnel') && socket.end('HTTP/1.1 403 Forbidden\r\n\r\n'));
  const before = { ...process.env };
  Object.assign(process.env, { http_proxy: `http://127.0.0.1:${await listen(proxy)}`, no_proxy: '' });
  t.teardown(() => (process.env = before) && proxy.close().closeAllConnections());
  for (const { cloud, direct, byProxy } of [
    { cloud: 'aws', direct: ['agent'], byProxy: 1 },
    { cloud: 'azure', direct: [], byProxy: 1 },
    { cloud: 'google', direct: ['metadata'], byProxy: 0 },
  ]) {
    const options = { plainHttp: true, timeoutMs: 30_000, onFailure() {}, env };
    await new Identities(new Map([[host, cloud]]), options).find(host);
    t.strictSame([clouds.asked.splice(0), proxied.splice(0).length], [direct, byProxy], cloud);
  }
});

await t.test('the addresses that are used where no variable gives one', isolated, async (t) => {
  const file = tempFile('token', 'token');
  const role = { AWS_ROLE_ARN: 'role', AWS_WEB_IDENTITY_TOKEN_FILE: file };
  const keys = '<AccessKeyId>a</AccessKeyId><SecretAccessKey>b</SecretAccessKey><SessionToken>c</SessionToken>';
  // prettier-ignore
  for (const { cloud, host = ECR, env = {}, origins } of [
    { cloud: 'aws', env: { ...role, AWS_REGION: 'eu-west-1' }, origins: ['https://sts.eu-west-1.amazonaws.com', 'https://api.ecr.ap-south-1.amazonaws.com'] },
    { cloud: 'aws', host: '111122223333.dkr.ecr.cn-north-1.example.com', env: role, origins: ['https://sts.cn-north-1.amazonaws.com.cn', 'https://api.ecr.cn-north-1.amazonaws.com.cn'] },
    { cloud: 'azure', env: { AZURE_TENANT_ID: 't', AZURE_CLIENT_ID: 'c', AZURE_FEDERATED_TOKEN_FILE: file }, origins: ['https://login.microsoftonline.com'] },
    { cloud: 'google', origins: ['http://169.254.169.254'] },
  ]) {
    const { logIn } = await import(`#dist/registry/logins/clouds/${cloud}.js`);
    // This only notes each address. Nothing is sent.
    const noted = [];
    await t.rejects(logIn({ host, env, send: async ({ url }) => noted.push(url.origin) && keys }), /sent no/);
    t.strictSame(noted, origins);
  }
});

await t.test('closing ends an exchange without a word', isolated, async (t) => {
  const { clouds, failures, identities, find } = await setUp(t, { timeoutMs: 3600_000 });
  clouds.faults.sts = never;
  const finding = find('aws');
  await until('the request', () => clouds.asked.length > 0);
  identities.close();
  t.equal(await finding, undefined);
  t.strictSame(failures, []);
});

await t.test('images.identities', async (t) => {
  const parse = (identities) => parseConfig({ images: { identities } }).images.identities;
  t.strictSame(
    [...parse({ ' Shop.AzureCR.io': 'azure', '[::1]:5000': 'aws' })],
    [
      ['shop.azurecr.io', 'azure'],
      ['[::1]:5000', 'aws'],
    ],
  );
  // prettier-ignore
  for (const { identities, says } of [
    { identities: { '*.azurecr.io': 'azure' }, says: /Name each host/ },
    { identities: { 'https://gcr.io/shop': 'google' }, says: /as in "gcr.io"/ },
    { identities: { 'gcr.io:99999': 'google' }, says: /is not a host and a port/ },
    { identities: { 'gcr.io': 'google', 'GCR.io': 'aws' }, says: /is named twice/ },
    { identities: { 'gcr.io': 'gcp' }, says: /aws.*azure.*google/ },
  ]) {
    t.throws(() => parse(identities), { message: says });
  }
});
