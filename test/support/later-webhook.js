import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { makeCertificate } from '../../certs/make.js';
import { listen } from './process.js';

/** Starts somebody else's webhook, named to run after ours. `patchFor` returns the patch for each new pod. */
export async function startLaterWebhook(plane, patchFor, { name = 'somebody-else', reinvocationPolicy } = {}) {
  const pair = await makeCertificate();
  const server = createServer(pair, async (request, reply) => {
    const { apiVersion, kind, request: asked } = await json(request);
    const patch = btoa(JSON.stringify(patchFor(asked.object)));
    const response = { uid: asked.uid, allowed: true, patchType: 'JSONPatch', patch };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name },
    webhooks: [
      {
        name: 'later.example.com',
        admissionReviewVersions: ['v1'],
        reinvocationPolicy,
        sideEffects: 'None',
        failurePolicy: 'Ignore',
        clientConfig: { url: `https://127.0.0.1:${await listen(server)}/`, caBundle: btoa(pair.cert) },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
      },
    ],
  };
  await plane.create(configuration);
  return {
    async stop() {
      await plane.remove(configuration);
      server.close().closeAllConnections();
    },
  };
}
