import { createServer, request as forward } from 'node:http';
import { listen } from './process.js';

/** Starts a proxy in front of a registry. It records each request, and the time that the registry took over them all. */
export async function startRecordingProxy(registry) {
  const proxy = { requests: [], spentMs: 0 };
  const server = createServer(({ method, headers, url }, reply) => {
    const started = performance.now();
    proxy.requests.push(`${method} ${url}`);
    const onAnswer = (answer) => {
      answer.on('end', () => (proxy.spentMs += performance.now() - started));
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    };
    forward(registry.url + url, { method, headers }, onAnswer)
      .on('error', () => reply.destroy())
      .end();
  });
  const host = `127.0.0.1:${await listen(server)}`;
  return Object.assign(proxy, { host, stop: () => server.close().closeAllConnections() });
}
