import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { makeCertificate } from '../../certs/make.js';
import { listen } from './process.js';

/** Somebody else's webhook, named to run after ours, that gives every new pod one patch. */
export async function startLaterWebhook(plane, patch) {
  const pair = await makeCertificate();
  const server = createServer(pair, async (request, reply) => {
    const { apiVersion, kind, request: asked } = await json(request);
    const response = { uid: asked.uid, allowed: true, patchType: 'JSONPatch', patch: btoa(JSON.stringify(patch)) };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ apiVersion, kind, response }));
  });
  const configuration = {
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'MutatingWebhookConfiguration',
    metadata: { name: 'sets-the-class' },
    webhooks: [
      {
        name: 'later.example.com',
        admissionReviewVersions: ['v1'],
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
