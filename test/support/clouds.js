// Stand-ins on loopback for each cloud's token services and registry. They accept what the clouds' own clients send:
// @aws-sdk/client-ecr and its credential providers, @azure/identity with @azure/container-registry, and gcp-metadata.
import { createHash, createHmac, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { hasNoRoute } from './no-route.js';
import { DIGEST } from './objects.js';
import { listen, tempFile } from './process.js';
import { digestOf, indexOf } from './registry.js';

const ROLE = 'arn:aws:iam::111122223333:role/runtimefit';
const [TENANT, CLIENT] = ['tenant-1', 'client-1'];
const USERS = { aws: 'AWS', azure: '00000000-0000-0000-0000-000000000000', google: 'oauth2accesstoken' };

const secret = () => randomBytes(90).toString('base64url');
const sha256 = (value) => createHash('sha256').update(value).digest('hex');
const hmac = (key, value) => createHmac('sha256', key).update(value).digest();
const json = (status, value, headers) => [
  status,
  JSON.stringify(value),
  { 'content-type': 'application/json', ...headers },
];

/** The region of a request that has a valid Signature Version 4 for ECR, checked apart from the product's signer. */
function signedRegion({ method, url, headers }, body, key) {
  const form = /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/;
  const [, id, scope = '', names = '', signature] = form.exec(headers.authorization) ?? [];
  const lines = names.split(';').map((name) => `${name}:${headers[name]}\n`);
  const canonical = [method, url, '', lines.join(''), names, sha256(body)].join('\n');
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
  const expected = hmac(scope.split('/').reduce(hmac, `AWS4${key.secret}`), toSign).toString('hex');
  const [, region, service] = scope.split('/');
  const isOurs = id === key.id && headers['x-amz-security-token'] === key.session;
  return isOurs && service === 'ecr' && signature === expected ? region : undefined;
}

const MANIFEST = JSON.stringify({ schemaVersion: 2, config: { digest: DIGEST, size: 1 }, layers: [] });

/** Every image is for arm64 alone. */
export function serveIndex({ url }, response) {
  const [digest, platform] = [digestOf(MANIFEST), { os: 'linux', architecture: 'arm64' }];
  const mediaType = 'application/vnd.oci.image.manifest.v1+json';
  response.setHeader('content-type', url.endsWith(digest) ? mediaType : 'application/vnd.oci.image.index.v1+json');
  response.end(url.endsWith(digest) ? MANIFEST : indexOf({ mediaType, digest, size: MANIFEST.length, platform }));
}

export class Clouds {
  /** The name of each service that was asked, in order. */
  asked = [];
  /** The region for which the ECR API was last asked. */
  region;
  lifeSeconds = 3600;
  /** The host that the registries name as their token service, in place of their own. */
  realmHost;
  /** By service, a function that may give `[status, body, headers]` in place of its answer. */
  faults = {};
  /** Every secret that was handed out or expected. */
  secrets = [];
  #key = { id: 'ASIAEXAMPLE', secret: this.#secret(), session: this.#secret() };
  #entraToken = this.#secret();
  /** When each password and bearer token expires. */
  #expiries = new Map();
  #servers = [];

  /** `serve` answers a registry's requests once they are authorized. */
  static async start(serve = serveIndex) {
    if (!hasNoRoute()) throw new Error('the stand-ins for clouds run only in a namespace with no route out');
    const clouds = new Clouds();
    clouds.tokenFile = tempFile('token', clouds.#secret());
    clouds.host = await clouds.#listen((request, body) => clouds.#service(request, body));
    clouds.hosts = {};
    for (const cloud of Object.keys(USERS)) {
      clouds.hosts[cloud] = await clouds.#listen((request, body) => clouds.#registry(cloud, request, body), serve);
    }
    return clouds;
  }

  stop() {
    for (const server of this.#servers) server.close().closeAllConnections();
  }

  /** The value of `images.identities`. */
  get identities() {
    return Object.fromEntries(Object.entries(this.hosts).map(([cloud, host]) => [host, cloud]));
  }

  /** What the clouds give a pod, with each service's address changed to ours. */
  get env() {
    return {
      AWS_REGION: 'eu-west-1',
      AWS_ENDPOINT_URL: `http://${this.host}`,
      AWS_ROLE_ARN: ROLE,
      AWS_WEB_IDENTITY_TOKEN_FILE: this.tokenFile,
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://${this.host}/v1/credentials`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: this.tokenFile,
      AZURE_AUTHORITY_HOST: `http://${this.host}/`,
      AZURE_TENANT_ID: TENANT,
      AZURE_CLIENT_ID: CLIENT,
      AZURE_FEDERATED_TOKEN_FILE: this.tokenFile,
      GCE_METADATA_HOST: this.host,
    };
  }

  /** Whether a cloud's registry would take this `user:password` in base64 now. */
  accepts(cloud, basic = '') {
    const [user, password] = atob(basic).split(':');
    return user === USERS[cloud] && this.#isLive(cloud, password);
  }

  #secret(value = secret()) {
    this.secrets.push(value);
    return value;
  }

  #issue(cloud, token) {
    this.#expiries.set(`${cloud} ${(token = this.#secret(token))}`, Date.now() + this.lifeSeconds * 1000);
    return token;
  }

  #isLive(cloud, token) {
    return Date.now() < this.#expiries.get(`${cloud} ${token}`);
  }

  async #listen(answer, serve) {
    const server = createServer(async (request, response) => {
      const reply = await answer(request, await text(request));
      if (reply) response.writeHead(reply[0], reply[2]).end(reply[1]);
      else serve(request, response);
    });
    this.#servers.push(server);
    return `127.0.0.1:${await listen(server)}`;
  }

  async #as(service, answer) {
    this.asked.push(service);
    return (await this.faults[service]?.()) ?? answer();
  }

  #service(request, body) {
    const { pathname } = new URL(request.url, 'http://host');
    const isForm = request.headers['content-type']?.startsWith('application/x-www-form-urlencoded');
    const form = Object.fromEntries(new URLSearchParams(isForm ? body : ''));
    const podToken = readFileSync(this.tokenFile, 'utf8');
    if (form.Action === 'AssumeRoleWithWebIdentity') return this.#as('sts', () => this.#sts(form, podToken));
    if (pathname === '/v1/credentials') return this.#as('agent', () => this.#agent(request, podToken));
    if (pathname === `/${TENANT}/oauth2/v2.0/token`) return this.#as('entra', () => this.#entra(form, podToken));
    if (request.headers['x-amz-target'] === 'AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken') {
      return this.#as('ecr', () => this.#ecr(request, body));
    }
    if (pathname !== '/computeMetadata/v1/instance/service-accounts/default/token') return [404];
    return this.#as('metadata', () => {
      if (request.headers['metadata-flavor'] !== 'Google') return [403, 'Missing required header "Metadata-Flavor"'];
      const token = { access_token: this.#issue('google'), expires_in: this.lifeSeconds, token_type: 'Bearer' };
      return json(200, token, { 'metadata-flavor': 'Google' });
    });
  }

  #sts({ Version, RoleArn, RoleSessionName, WebIdentityToken }, podToken) {
    if (Version !== '2011-06-15' || RoleArn !== ROLE || !RoleSessionName || WebIdentityToken !== podToken) {
      const error =
        '<Code>AccessDenied</Code><Message>Not authorized to perform sts:AssumeRoleWithWebIdentity</Message>';
      return [403, `<ErrorResponse><Error><Type>Sender</Type>${error}</Error></ErrorResponse>`];
    }
    const { id, secret, session } = this.#key;
    const expiry = new Date(Date.now() + 3600_000).toISOString();
    const credentials = `<AccessKeyId>${id}</AccessKeyId><SecretAccessKey>${secret}</SecretAccessKey>
      <SessionToken>${session}</SessionToken><Expiration>${expiry}</Expiration>`;
    const result = `<AssumeRoleWithWebIdentityResult><Credentials>${credentials}</Credentials></AssumeRoleWithWebIdentityResult>`;
    return [200, `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`];
  }

  #agent({ headers }, podToken) {
    if (headers.authorization !== podToken) return [400, 'Service account token cannot be parsed'];
    const { id, secret, session } = this.#key;
    const Expiration = new Date(Date.now() + 3600_000).toISOString();
    return json(200, { AccessKeyId: id, SecretAccessKey: secret, Token: session, Expiration });
  }

  #ecr(request, body) {
    this.region = signedRegion(request, body, this.#key);
    if (!this.region || request.headers['content-type'] !== 'application/x-amz-json-1.1') {
      return json(400, { __type: 'InvalidSignatureException', message: 'The signature does not match' });
    }
    const expiresAt = Date.now() / 1000 + this.lifeSeconds;
    return json(200, { authorizationData: [{ authorizationToken: btoa(`AWS:${this.#issue('aws')}`), expiresAt }] });
  }

  #entra(form, podToken) {
    const isValid =
      form.grant_type === 'client_credentials' &&
      form.client_id === CLIENT &&
      form.scope === 'https://containerregistry.azure.net/.default' &&
      form.client_assertion_type === 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer' &&
      form.client_assertion === podToken;
    if (isValid) return json(200, { token_type: 'Bearer', expires_in: 86399, access_token: this.#entraToken });
    const description = 'AADSTS700213: No matching federated identity record found.\r\nTrace ID: 1';
    return json(401, { error: 'invalid_client', error_description: description });
  }

  #exchange({ grant_type: grant, service, access_token: token }) {
    if (grant !== 'access_token' || service !== this.hosts.azure || token !== this.#entraToken) {
      return json(401, { errors: [{ code: 'UNAUTHORIZED', message: 'authentication required' }] });
    }
    const claims = Buffer.from(JSON.stringify({ exp: Math.floor(Date.now() / 1000) + this.lifeSeconds }));
    return json(200, { refresh_token: this.#issue('azure', `e30.${claims.toString('base64url')}.${secret()}`) });
  }

  /** ECR takes the login itself, and answers an expired one with 403. The others trade it for a bearer token. */
  #registry(cloud, { url, headers }, body) {
    const host = this.hosts[cloud];
    const [scheme, given] = headers.authorization?.split(' ') ?? [];
    if (cloud === 'aws') {
      if (scheme !== 'Basic') return [401, 'Not Authorized', { 'www-authenticate': `Basic realm="http://${host}/"` }];
      const message = 'Your authorization token has expired. Reauthenticate and try again.';
      return this.accepts(cloud, given) ? undefined : json(403, { errors: [{ code: 'DENIED', message }] });
    }
    if (cloud === 'azure' && url.startsWith('/oauth2/exchange')) {
      return this.#as('exchange', () => this.#exchange(Object.fromEntries(new URLSearchParams(body))));
    }
    const realm = cloud === 'azure' ? '/oauth2/token' : '/v2/token';
    if (url.startsWith(realm)) return this.accepts(cloud, given) ? json(200, { token: this.#issue(host) }) : [401];
    if (scheme === 'Bearer' && this.#isLive(host, given)) return undefined;
    const scope = `repository:${/^\/v2\/(.+)\/\w+\//.exec(url)?.[1]}:pull`;
    const challenge = `Bearer realm="http://${this.realmHost ?? host}${realm}",service="${host}",scope="${scope}"`;
    return [401, '', { 'www-authenticate': challenge }];
  }
}
