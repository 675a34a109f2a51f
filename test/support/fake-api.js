// A stand-in for the API server that holds one collection, for faults that a real one does not make on request.
import { createServer } from 'node:http';
import { connect } from '#dist/gather/cluster/connect.js';
import { listen, tempFile } from './process.js';

export function kubeconfigOf(cluster, user = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'c', cluster }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'x', context: { cluster: 'c', user: 'u' } }],
    'current-context': 'x',
  };
}

export function answerStatus(response, code, { headers, ...fields } = {}) {
  const status = { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, message: `status ${code}`, ...fields };
  response.writeHead(code, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(status));
  return true;
}

export class FakeApi {
  /** Of `{type, path, query, headers}`, where `type` is list, stream or watch. */
  requests = [];
  objects = new Map();
  watches = new Set();
  canStream = false;
  /** It sees each request first, and returns true if it has answered. */
  intercept = () => false;
  #history = [];
  #compacted = 0;

  static async start(t, names = []) {
    const api = new FakeApi();
    for (const name of names) api.put(name);
    const server = createServer((request, response) => api.#answer(request, response));
    t.teardown(() => server.close().closeAllConnections());
    const config = kubeconfigOf({ server: `http://127.0.0.1:${await listen(server)}` });
    api.kubeconfig = tempFile('config', config);
    api.client = await connect({ kubeconfig: api.kubeconfig });
    return api;
  }

  put(name, spec) {
    const type = this.objects.has(name) ? 'MODIFIED' : 'ADDED';
    this.objects.set(name, this.#record(type, name, spec));
  }

  remove(name) {
    if (this.objects.delete(name)) this.#record('DELETED', name);
  }

  /** From here on, a watch from an earlier version is too old. */
  compact() {
    this.#compacted = this.#history.length;
  }

  cutWatches() {
    for (const response of this.watches) response.destroy();
    this.watches.clear();
  }

  types() {
    return this.requests.map(({ type }) => type);
  }

  #record(type, name, spec) {
    const object = { metadata: { name, resourceVersion: String(this.#history.length + 1) }, spec };
    this.#history.push({ type, object });
    for (const response of this.watches) response.write(`${JSON.stringify({ type, object })}\n`);
    return object;
  }

  #answer({ url, headers }, response) {
    const { pathname: path, searchParams } = new URL(url, 'http://localhost');
    const query = Object.fromEntries(searchParams);
    const type = query.sendInitialEvents ? 'stream' : query.watch ? 'watch' : 'list';
    const request = { type, path, query, headers };
    this.requests.push(request);
    if (this.intercept(request, response)) return;
    if (type === 'list') return this.#list(query, response);
    if (type === 'stream' && !this.canStream) return answerStatus(response, 422);
    const send = (event) => response.write(`${JSON.stringify(event)}\n`);
    response.flushHeaders();
    if (type === 'stream') {
      for (const object of this.objects.values()) send({ type: 'ADDED', object });
      const annotations = { 'k8s.io/initial-events-end': 'true' };
      return send({
        type: 'BOOKMARK',
        object: { metadata: { resourceVersion: `${this.#history.length}`, annotations } },
      });
    }
    if (query.resourceVersion < this.#compacted) {
      send({ type: 'ERROR', object: { code: 410, message: 'too old resource version' } });
      return response.end();
    }
    this.#history.slice(Number(query.resourceVersion)).forEach(send);
    this.watches.add(response.on('close', () => this.watches.delete(response)));
  }

  /** Each page has the newest data, as after an expired continue token. The token is the last name of the page. */
  #list({ limit, continue: after = '' }, response) {
    const names = [...this.objects.keys()].sort().filter((name) => name > after);
    const items = names.slice(0, limit).map((name) => this.objects.get(name));
    const next = names.length > items.length ? items.at(-1).metadata.name : undefined;
    response.end(JSON.stringify({ metadata: { resourceVersion: `${this.#history.length}`, continue: next }, items }));
  }
}
