// Bare Fastify: it parses the review and allows it. With PATCH, /mutate also returns that patch.
// It answers requests that arrive together in one batch, as runtimefit does, so that the comparison is like for like.
import { readFileSync } from 'node:fs';
import Fastify from 'fastify';
import { nextTurn } from '#dist/webhook/turns.js';

const { PORT, SSL_CERT_PATH, SSL_KEY_PATH, PATCH } = process.env;
const https = { cert: readFileSync(SSL_CERT_PATH), key: readFileSync(SSL_KEY_PATH) };
const app = Fastify({ https, bodyLimit: 7 * 2 ** 20 });
const answer =
  (extra) =>
  ({ body: { apiVersion, kind, request } }) =>
    nextTurn().then(() => ({ apiVersion, kind, response: { uid: request?.uid, allowed: true, ...extra } }));
app.get('/healthz', () => 'ok');
app.post('/mutate', answer(PATCH && { patchType: 'JSONPatch', patch: btoa(PATCH) }));
app.post('/validate', answer());
await app.listen({ host: '127.0.0.1', port: Number(PORT) });
