// A real etcd and kube-apiserver on loopback, with the scheduler and the controllers if asked.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { Agent } from 'node:https';
import { join } from 'node:path';
import { writeCertificate } from '../../certs/make.js';
import { minimalCrd, pluralOf } from './crds.js';
import { send } from './http.js';
import { freePort, must, run, start, tempFolder, until } from './process.js';

const CLUSTER_SCOPED =
  /^(?:Node|NodePool|Namespace|RuntimeClass|PinnedImageSet|MachineConfig.*|Image.*|PriorityClass|Cluster.*|Custom.*|Mutating.*|Validating.*)$/;

function collectionOf({ apiVersion, kind, metadata }) {
  const within = CLUSTER_SCOPED.test(kind) ? '' : `/namespaces/${metadata.namespace ?? 'default'}`;
  return `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${within}/${pluralOf(kind)}`;
}

const flags = (values) => Object.entries(values).map(([name, value]) => `--${name}=${value}`);

export class ControlPlane {
  folder = tempFolder();
  #token = randomUUID();
  #others = [];
  #apiFlags;
  #apiServer;
  #agent;
  #etcd;

  static async start({ controllers = false, apiFlags = {} } = {}) {
    const plane = new ControlPlane();
    await plane.#boot(apiFlags);
    if (controllers) await plane.#startControllers();
    return plane;
  }

  async #boot(apiFlags) {
    const [etcd, peer] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
    this.#etcd = etcd;
    this.#others.push(
      start(
        'etcd',
        flags({
          'data-dir': join(this.folder, 'etcd'),
          'listen-client-urls': etcd,
          'advertise-client-urls': etcd,
          'listen-peer-urls': peer,
          'unsafe-no-fsync': true,
          'log-level': 'error',
        }),
      ),
    );
    const { cert, certFile, keyFile } = await writeCertificate(this.folder);
    const signingKey = join(this.folder, 'accounts.key');
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(signingKey, privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(join(this.folder, 'tokens.csv'), `${this.#token},admin,admin,system:masters\n`);
    this.ca = cert;
    this.port = await freePort();
    this.url = `https://127.0.0.1:${this.port}`;
    this.kubeconfig = this.writeKubeconfig(this.#token);
    this.env = { KUBECONFIG: this.kubeconfig };
    this.#agent = new Agent({ keepAlive: true, ca: cert });
    this.#apiFlags = flags({
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': this.port,
      'tls-cert-file': certFile,
      'tls-private-key-file': keyFile,
      'endpoint-reconciler-type': 'none',
      // A Service then has an address on loopback, where a test can listen.
      'service-cluster-ip-range': '127.1.0.0/24',
      'authorization-mode': 'RBAC',
      'token-auth-file': join(this.folder, 'tokens.csv'),
      'service-account-issuer': 'https://issuer.invalid',
      'service-account-key-file': signingKey,
      'service-account-signing-key-file': signingKey,
      // No kubelet would lift a new node's not-ready taint, and without controllers no namespace has an account.
      'disable-admission-plugins': 'TaintNodesByCondition,ServiceAccount',
      'allow-privileged': true,
      ...apiFlags,
    });
    await this.startApiServer();
    this.minor = Number((await this.api('/version')).json.minor.replace('+', ''));
  }

  async startApiServer() {
    const server = (this.#apiServer = start('kube-apiserver', this.#apiFlags));
    const isReady = async () =>
      (await this.api('/readyz')).status === 200 && (await this.api('/api/v1/namespaces/default')).status === 200;
    await until('the API server', () => server.code !== undefined || isReady());
    if (server.code !== undefined) throw new Error(`kube-apiserver ended:\n${server.stderr.slice(-2000)}`);
  }

  stopApiServer() {
    return this.#apiServer.stop();
  }

  async #startControllers() {
    const common = { kubeconfig: this.kubeconfig, 'leader-elect': false, 'secure-port': 0 };
    const fast = { 'kube-api-qps': 200, 'kube-api-burst': 400 };
    const controllers = 'deployment,replicaset,daemonset,job,garbagecollector,namespace';
    this.#others.push(
      start('kube-scheduler', flags(common)),
      start('kube-controller-manager', flags({ ...common, ...fast, controllers })),
    );
  }

  writeKubeconfig(token, server = this.url) {
    const file = join(this.folder, `${randomUUID()}.kubeconfig`);
    const cluster = { server, 'certificate-authority-data': btoa(this.ca) };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster }],
      users: [{ name: 'test', user: { token } }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    writeFileSync(file, JSON.stringify(config), { mode: 0o600 });
    return file;
  }

  async tokenOf(account, namespace) {
    const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
    return (await this.api(path, { body: { spec: { expirationSeconds: 86400 } } })).json.status.token;
  }

  api(path, { headers, ...options } = {}) {
    const authorization = `Bearer ${this.#token}`;
    return send(this.url + path, { agent: this.#agent, headers: { authorization, ...headers }, ...options });
  }

  /** Returns the response, whatever its status. */
  post(object, query = '') {
    return this.api(collectionOf(object) + query, { body: object });
  }

  put(object, query = '') {
    return this.api(`${collectionOf(object)}/${object.metadata.name}${query}`, { method: 'PUT', body: object });
  }

  /** Replaces the status of a stored object, for kinds whose status is a subresource. */
  async setStatus(object, status) {
    const path = `${collectionOf(object)}/${object.metadata.name}`;
    const reply = await this.api(`${path}/status`, { method: 'PUT', body: { ...(await this.api(path)).json, status } });
    if (reply.status !== 200) throw new Error(`setting the status of ${object.metadata.name}: ${reply.text}`);
  }

  /** Creates the objects, and returns the last one as it was stored. */
  async create(...objects) {
    let stored;
    for (const object of objects) {
      const { status, text } = await this.post(object);
      if (status !== 201) throw new Error(`creating ${object.kind} ${object.metadata.name}: ${text}`);
      stored = JSON.parse(text);
    }
    return stored;
  }

  /** Adds Nodes that joined a day ago. The API server would date them now, so they go into etcd, as from a backup. */
  async restoreNodes(...nodes) {
    const creationTimestamp = new Date(Date.now() - 86_400_000).toISOString();
    for (const { metadata, ...node } of nodes) {
      const stored = JSON.stringify({ ...node, metadata: { ...metadata, uid: randomUUID(), creationTimestamp } });
      const body = { key: btoa(`/registry/minions/${metadata.name}`), value: btoa(stored) };
      const { status, text } = await send(`${this.#etcd}/v3/kv/put`, { body });
      if (status !== 200) throw new Error(`restoring ${metadata.name}: ${text}`);
    }
  }

  async remove(...objects) {
    for (const object of objects) {
      await this.api(`${collectionOf(object)}/${object.metadata.name}?gracePeriodSeconds=0`, { method: 'DELETE' });
    }
  }

  /** An object among the arguments is given as `-f -`. */
  kubectl(...args) {
    const object = args.find((argument) => typeof argument === 'object');
    const words = args.flatMap((argument) => (argument === object ? ['-f', '-'] : argument));
    return run('kubectl', words, { env: this.env, input: object && JSON.stringify(object) });
  }

  async get(...args) {
    return JSON.parse(await must('kubectl', ['get', ...args, '-o', 'json'], { env: this.env }));
  }

  async addCrds(...files) {
    const from = files.flatMap((file) => ['-f', file]);
    await must('kubectl', ['apply', '--server-side', ...from], { env: this.env });
    await until(
      'the CRDs',
      async () => (await this.kubectl('wait', '--for=condition=Established', ...from)).code === 0,
    );
  }

  /** Creates CRDs from objects, and returns once their kinds can be listed. */
  async createCrds(...crds) {
    for (const crd of crds) {
      const { status, text } = await this.post(crd);
      if (status !== 201 && status !== 409) throw new Error(`creating ${crd.metadata.name}: ${text}`);
    }
    for (const { metadata, spec } of crds) {
      const version = `/apis/${spec.group}/${spec.versions.find(({ served }) => served).name}`;
      // kubectl needs the kind in discovery too, which is updated separately.
      const isDiscovered = async () => (await this.api(version)).text.includes(`"${spec.names.plural}"`);
      const isServed = async () => (await this.api(`${version}/${spec.names.plural}`)).status === 200;
      await until(metadata.name, async () => (await isDiscovered()) && isServed());
    }
  }

  /** Defines a custom resource that takes any content. */
  define(group, kind, scope) {
    return this.createCrds(minimalCrd(kind, { group, scope, hasStatus: false }));
  }

  async stop() {
    await Promise.all([this.#apiServer, ...this.#others].map((running) => running.stop()));
    this.#agent.destroy();
  }
}
