// Debian's docker-registry on loopback, and images to push into it.
import { X509Certificate, createHash, randomUUID, sign } from 'node:crypto';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { hashSync } from 'bcryptjs';
import { writeCertificate } from '../../certs/make.js';
import { send } from './http.js';
import { freePort, listen, start, tempFile, tempFolder, until } from './process.js';

export const LOGIN = { username: 'ada', password: `p:${randomUUID()}` };
export const BASIC = btoa(`${LOGIN.username}:${LOGIN.password}`);
export const REFRESH_TOKEN = randomUUID();

const TYPES = {
  oci: {
    index: 'application/vnd.oci.image.index.v1+json',
    image: 'application/vnd.oci.image.manifest.v1+json',
    config: 'application/vnd.oci.image.config.v1+json',
    layer: 'application/vnd.oci.image.layer.v1.tar+gzip',
  },
  docker: {
    index: 'application/vnd.docker.distribution.manifest.list.v2+json',
    image: 'application/vnd.docker.distribution.manifest.v2+json',
    config: 'application/vnd.docker.container.image.v1+json',
    layer: 'application/vnd.docker.image.rootfs.diff.tar.gzip',
  },
};

export const LINUX = { os: 'linux', architecture: 'amd64' };
export const windows = (version) => ({ os: 'windows', architecture: 'amd64', 'os.version': version });
export const digestOf = (bytes) => `sha256:${createHash('sha256').update(bytes).digest('hex')}`;

export const indexOf = (...manifests) => JSON.stringify({ schemaVersion: 2, manifests });

/** Starts a server that stands in for a registry until the test ends, and returns its host. A key pair makes it HTTPS. */
export async function standIn(t, handler, pair) {
  const server = pair ? createTlsServer({ cert: pair.cert, key: pair.key }, handler) : createServer(handler);
  t.teardown(() => server.close().closeAllConnections());
  return `127.0.0.1:${await listen(server)}`;
}

/** Anyone may pull from `public/`; the rest needs the login or the refresh token. */
async function startTokenService({ cert, key }) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');
  const server = createServer(async (request, response) => {
    let form = '';
    for await (const chunk of request) form += chunk;
    const query = new URLSearchParams(form || request.url.split('?')[1]);
    const given = request.headers.authorization ?? query.get('refresh_token');
    if (given && given !== `Basic ${BASIC}` && given !== REFRESH_TOKEN) return response.writeHead(401).end();
    const name = query.get('scope')?.split(':')[1] ?? '';
    const access = given || name.startsWith('public/') ? [{ type: 'repository', name, actions: ['pull'] }] : [];
    const header = { typ: 'JWT', alg: 'ES256', x5c: [new X509Certificate(cert).raw.toString('base64')] };
    const claims = { iss: 'test', aud: query.get('service'), exp: Math.floor(Date.now() / 1000) + 600, access };
    const signed = `${encode(header)}.${encode(claims)}`;
    const signature = sign('sha256', Buffer.from(signed), { key, dsaEncoding: 'ieee-p1363' }).toString('base64url');
    response.end(JSON.stringify({ [form ? 'access_token' : 'token']: `${signed}.${signature}` }));
  });
  return `http://127.0.0.1:${await listen(server.unref())}/token`;
}

export class Registry {
  /** Registries given one `storage` hold the same images. `auth` is `basic` or `bearer`. */
  static async start({ storage = tempFolder(), auth, tls } = {}) {
    const folder = tempFolder({ htpasswd: `${LOGIN.username}:${hashSync(LOGIN.password, 4)}\n` });
    const pair = await writeCertificate(folder);
    const host = `127.0.0.1:${await freePort()}`;
    const token = auth === 'bearer' && { realm: await startTokenService(pair), rootcertbundle: pair.certFile };
    const config = {
      version: '0.1',
      log: { level: 'error' },
      storage: { filesystem: { rootdirectory: storage } },
      http: { addr: host, tls: tls && { certificate: pair.certFile, key: pair.keyFile } },
      auth: {
        basic: { htpasswd: { realm: 'test', path: join(folder, 'htpasswd') } },
        bearer: { token: { ...token, service: 'test', issuer: 'test' } },
      }[auth],
    };
    const running = start('docker-registry', ['serve', tempFile('config.yml', config)]);
    const url = `${tls ? 'https' : 'http'}://${host}`;
    await until('the registry', () => send(`${url}/v2/`, { ca: pair.cert, agent: false }));
    return Object.assign(new Registry(), { host, url, realm: token.realm, storage, caFile: pair.certFile, running });
  }

  stop() {
    return this.running.stop();
  }

  /** The requests that runtimefit has sent so far, from the registry's access log. */
  async requests() {
    const mark = randomUUID();
    await send(`${this.url}/v2/?${mark}`, { agent: false });
    await until('the access log', () => this.running.stdout.includes(mark));
    return [...this.running.stdout.matchAll(/"(GET \S+) .*"runtimefit"/g)].map(([, request]) => request);
  }

  async #put(url, mediaType, body) {
    const { status, text } = await send(url, { method: 'PUT', body, headers: { 'content-type': mediaType } });
    if (status !== 201) throw new Error(`the push failed: ${text}`);
    return { digest: digestOf(body), size: Buffer.byteLength(body) };
  }

  async #blob(repository, mediaType, body) {
    const { headers } = await send(`${this.url}/v2/${repository}/blobs/uploads/`, { body: '' });
    const url = `${headers.location}&digest=${digestOf(body)}`;
    return { mediaType, ...(await this.#put(url, 'application/octet-stream', body)) };
  }

  async #manifest(repository, tag, document) {
    const body = JSON.stringify({ schemaVersion: 2, ...document });
    const url = `${this.url}/v2/${repository}/manifests/${tag ?? digestOf(body)}`;
    return { mediaType: document.mediaType, ...(await this.#put(url, document.mediaType, body)) };
  }

  /** `name` is `repository` or `repository:tag`. Returns its entry for an index. */
  async pushImage(name, platform, { layers = [name], format = 'oci' } = {}) {
    const [repository, tag] = name.split(':');
    const types = TYPES[format];
    const config = await this.#blob(repository, types.config, JSON.stringify({ ...platform, author: name }));
    const pushed = await Promise.all(layers.map((layer) => this.#blob(repository, types.layer, layer)));
    return { ...(await this.#manifest(repository, tag, { mediaType: types.image, config, layers: pushed })), platform };
  }

  /** Each member is a platform to push an image for, or an entry already pushed. */
  async pushIndex(name, members, options = {}) {
    const [repository, tag] = name.split(':');
    const manifests = [];
    for (const member of members)
      manifests.push(member.digest ? member : await this.pushImage(repository, member, options));
    return this.#manifest(repository, tag, { mediaType: TYPES[options.format ?? 'oci'].index, manifests });
  }
}
