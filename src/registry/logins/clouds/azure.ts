// Azure Container Registry, through Microsoft Entra Workload ID.
import { basicAuth, field, objectIn, readToken, urlIn, type Exchange, type Grant } from './exchange.js';

const USER = '00000000-0000-0000-0000-000000000000';
/** A token for this audience opens registries only. One for Resource Manager would open all that the identity may use. */
const SCOPE = 'https://containerregistry.azure.net/.default';

function variable({ env }: Exchange, name: string): string {
  const value = env[name];
  if (value) return value;
  throw new Error(
    `${name} is not set. Annotate the service account with azure.workload.identity/client-id, label the pod azure.workload.identity/use: "true", and restart it`,
  );
}

async function entraToken(exchange: Exchange, tenant: string): Promise<string> {
  const authority = exchange.env.AZURE_AUTHORITY_HOST || 'https://login.microsoftonline.com';
  const url = urlIn('AZURE_AUTHORITY_HOST', `${authority.replace(/\/$/, '')}/${tenant}/oauth2/v2.0/token`);
  const body = new URLSearchParams({
    grant_type: 'client_credentials',
    scope: SCOPE,
    client_id: variable(exchange, 'AZURE_CLIENT_ID'),
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await readToken('AZURE_FEDERATED_TOKEN_FILE', variable(exchange, 'AZURE_FEDERATED_TOKEN_FILE')),
  });
  return field('Entra ID', objectIn(await exchange.send({ service: 'Entra ID', url, body })), 'access_token');
}

export async function logIn(exchange: Exchange): Promise<Grant> {
  const { host, plainHttp, send } = exchange;
  const tenant = variable(exchange, 'AZURE_TENANT_ID');
  const accessToken = await entraToken(exchange, tenant);
  const service = "the registry's token exchange";
  const url = new URL(`${plainHttp ? 'http' : 'https'}://${host}/oauth2/exchange`);
  const body = new URLSearchParams({ grant_type: 'access_token', service: host, tenant, access_token: accessToken });
  const token = field(service, objectIn(await send({ service, url, body })), 'refresh_token');
  // The answer gives no lifetime, so Azure's own clients read it from the token, which is a JWT.
  const { exp } = objectIn(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString());
  return { basic: basicAuth(USER, token), expiresAt: Number(exp) * 1000 };
}
