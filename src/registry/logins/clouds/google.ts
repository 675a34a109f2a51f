// Google Artifact Registry, through the metadata server that Workload Identity Federation for GKE puts on each node.
import { basicAuth, field, objectIn, urlIn, type Exchange, type Grant } from './exchange.js';

const TOKEN_PATH = '/computeMetadata/v1/instance/service-accounts/default/token';

export async function logIn({ env, send }: Exchange): Promise<Grant> {
  const service = 'the metadata server';
  const server = env.GCE_METADATA_HOST || '169.254.169.254';
  const url = new URL(TOKEN_PATH, urlIn('GCE_METADATA_HOST', server.includes('://') ? server : `http://${server}`));
  const answer = objectIn(await send({ service, url, headers: { 'metadata-flavor': 'Google' }, isLocal: true }));
  return {
    basic: basicAuth('oauth2accesstoken', field(service, answer, 'access_token')),
    expiresAt: Date.now() + Number(answer.expires_in) * 1000,
  };
}
