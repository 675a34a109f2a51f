// A registry that has every image, each a different index for five platforms. Nobody could push 50,000 to a real one.
import { createServer } from 'node:http';
import { PLATFORMS } from '../../test/support/mixed-cluster.js';
import { listen } from '../../test/support/process.js';
import { digestOf } from '../../test/support/registry.js';

const INDEX = 'application/vnd.oci.image.index.v1+json';
const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

export function serveIndex({ url }, reply) {
  const manifests = Object.entries(PLATFORMS).map(([name, platform]) => ({
    mediaType: MANIFEST,
    digest: digestOf(url + name),
    size: 1000,
    platform,
  }));
  const body = JSON.stringify({ schemaVersion: 2, mediaType: INDEX, manifests });
  reply.writeHead(200, { 'content-type': INDEX, 'docker-content-digest': digestOf(body) }).end(body);
}

export async function startSyntheticRegistry(serve = serveIndex) {
  const server = createServer(serve);
  return { host: `127.0.0.1:${await listen(server)}`, stop: () => server.close().closeAllConnections() };
}
