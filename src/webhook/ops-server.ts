import Fastify, { type FastifyInstance } from 'fastify';
import type { Metrics } from './metrics.js';

/** Serves probes and metrics over plain HTTP. `notReady` returns the reasons why the server is not ready, if any. */
export function opsServer(metrics: Metrics, notReady: () => string[]): FastifyInstance {
  const app = Fastify({ requestTimeout: 10_000, forceCloseConnections: true });
  app.get('/healthz', () => 'ok\n');
  app.get('/readyz', (_request, reply) => {
    const reasons = notReady();
    return reasons.length === 0 ? 'ok\n' : reply.code(503).send(`${reasons.join('\n')}\n`);
  });
  app.get('/metrics', (_request, reply) => {
    reply.type(metrics.contentType);
    return metrics.render();
  });
  return app;
}
