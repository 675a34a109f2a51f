// Amazon ECR, through IAM roles for service accounts or through EKS Pod Identity.
import aws4 from 'aws4';
import { asList, asObject } from '../../../kube/json.js';
import { element, field, objectIn, readToken, urlIn, type Exchange, type Grant } from './exchange.js';

const REGION_IN_HOST = /^\d{12}\.dkr[.-]ecr(?:-fips)?\.([a-z\d-]+)\./;
/** The domains of the partitions other than amazonaws.com, by the start of their regions' names. */
const DOMAINS = new Map([
  ['cn', 'amazonaws.com.cn'],
  ['eusc', 'amazonaws.eu'],
]);

/** The domain comes from the region and never from the registry's host, which must not choose who gets the pod's token. */
function endpointOf(service: 'STS' | 'ECR', region: string, env: NodeJS.ProcessEnv): URL {
  const variable = [`AWS_ENDPOINT_URL_${service}`, 'AWS_ENDPOINT_URL'].find((name) => env[name]);
  if (variable !== undefined) return urlIn(variable, env[variable] ?? '');
  const domain = DOMAINS.get(region.split('-', 1).join()) ?? 'amazonaws.com';
  return urlIn('AWS_REGION', `https://${service === 'STS' ? 'sts' : 'api.ecr'}.${region}.${domain}/`);
}

async function assumeRole(
  { env, send }: Exchange,
  role: string,
  file: string,
  region: string,
): Promise<aws4.Credentials> {
  const body = new URLSearchParams({
    Action: 'AssumeRoleWithWebIdentity',
    Version: '2011-06-15',
    RoleArn: role,
    RoleSessionName: env.AWS_ROLE_SESSION_NAME || 'runtimefit',
    WebIdentityToken: await readToken('AWS_WEB_IDENTITY_TOKEN_FILE', file),
  });
  const xml = await send({ service: 'STS', url: endpointOf('STS', region, env), body });
  const read = (name: string): string => field('STS', { [name]: element(xml, name) }, name);
  return {
    accessKeyId: read('AccessKeyId'),
    secretAccessKey: read('SecretAccessKey'),
    sessionToken: read('SessionToken'),
  };
}

async function askAgent({ send }: Exchange, address: string, file: string): Promise<aws4.Credentials> {
  const service = 'the Pod Identity agent';
  const url = urlIn('AWS_CONTAINER_CREDENTIALS_FULL_URI', address);
  const headers = { authorization: await readToken('AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE', file) };
  const answer = objectIn(await send({ service, url, headers, isLocal: true }));
  return {
    accessKeyId: field(service, answer, 'AccessKeyId'),
    secretAccessKey: field(service, answer, 'SecretAccessKey'),
    sessionToken: field(service, answer, 'Token'),
  };
}

/** The two sources come in the order of Amazon's SDKs. The node's own role, which those would try next, is never used. */
function credentialsOf(exchange: Exchange, region: string): Promise<aws4.Credentials> {
  const { AWS_ROLE_ARN: role, AWS_WEB_IDENTITY_TOKEN_FILE: roleFile } = exchange.env;
  if (role && roleFile) return assumeRole(exchange, role, roleFile, region);
  const { AWS_CONTAINER_CREDENTIALS_FULL_URI: agent, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: agentFile } = exchange.env;
  if (agent && agentFile) return askAgent(exchange, agent, agentFile);
  throw new Error(
    'neither AWS_ROLE_ARN nor AWS_CONTAINER_CREDENTIALS_FULL_URI is set with its token file. Annotate the service account with eks.amazonaws.com/role-arn or give it a Pod Identity association, then restart the pod',
  );
}

export async function logIn(exchange: Exchange): Promise<Grant> {
  const { host, env, send } = exchange;
  const ownRegion = env.AWS_REGION || env.AWS_DEFAULT_REGION;
  const region = REGION_IN_HOST.exec(host)?.[1] ?? ownRegion;
  if (!region) throw new Error("the host's name has no region in it. Set AWS_REGION to the registry's region");
  // A private cluster can reach STS only in its own region.
  const credentials = await credentialsOf(exchange, ownRegion || region);
  const url = endpointOf('ECR', region, env);
  const body = '{}';
  const headers: Record<string, string> = {
    'Content-Type': 'application/x-amz-json-1.1',
    'X-Amz-Target': 'AmazonEC2ContainerRegistry_V20150921.GetAuthorizationToken',
  };
  const request = { service: 'ecr', region, method: 'POST', host: url.host, path: url.pathname, headers, body };
  const signed = aws4.sign(request, credentials).headers as Record<string, string>;
  const { authorizationData } = objectIn(await send({ service: 'the ECR API', url, headers: signed, body }));
  const data = asObject(asList(authorizationData)[0]);
  return { basic: field('the ECR API', data, 'authorizationToken'), expiresAt: Number(data.expiresAt) * 1000 };
}
