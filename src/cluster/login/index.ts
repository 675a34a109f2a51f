// Turns a kubeconfig's user into a login. Each way of logging in is loaded only if the user needs it.
import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { asList, asName, asObject, asText } from '../../kube/json.js';
import { pathFrom, readPem, type ClusterEntry, type UserEntry } from '../kubeconfig.js';
import type { Login, Proof } from './login.js';

/** As in kubectl, `tokenFile` comes first, and `token` stands in for a file that is absent. */
function tokenOf(user: UserEntry): string {
  const tokenFile = asName(user.fields.tokenFile);
  const path = tokenFile && pathFrom(user, tokenFile);
  return path && (!user.token || existsSync(path)) ? readFileSync(path, 'utf8') : asText(user.token);
}

function authorizationOf(user: UserEntry): string | undefined {
  const token = tokenOf(user);
  if (token) return `Bearer ${token.trim()}`;
  return user.username
    ? `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`
    : undefined;
}

export function clientCertificateOf(user: UserEntry): Proof {
  return { cert: readPem(user, user.certData, user.certFile), key: readPem(user, user.keyData, user.keyFile) };
}

/** The Kubernetes library handles the other auth-providers, such as `gcp` and `azure`. */
async function libraryLogin(user: UserEntry, { name, server }: ClusterEntry): Promise<Login> {
  const { KubeConfig } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  const provider = { name: user.name, authProvider: user.authProvider as unknown };
  config.loadFromClusterAndUser({ name, server, skipTLSVerify: true }, provider);
  return {
    async proof() {
      const options: RequestOptions = {};
      await config.applyToHTTPSOptions(options);
      return { authorization: asName(asObject(options.headers).Authorization) };
    },
  };
}

export async function loginOf(user: UserEntry, cluster: ClusterEntry): Promise<Login> {
  const written: Login = { proof: () => ({ authorization: authorizationOf(user) }) };
  // As in kubectl, a token, password or certificate in the kubeconfig comes before a plugin.
  if (authorizationOf(user)) return written;
  if (user.exec && !clientCertificateOf(user).cert) return (await import('./exec-plugin.js')).execLogin(user, cluster);
  if (asObject(user.authProvider).name === 'oidc') return (await import('./oidc.js')).oidcLogin(user);
  return user.authProvider ? libraryLogin(user, cluster) : written;
}

/** The headers for `as`, `as-uid`, `as-groups` and `as-user-extra`. A list stands for one header per value. */
export function impersonationOf({ fields }: UserEntry): Record<string, string[]> {
  const extras = Object.entries(asObject(fields['as-user-extra']));
  const headers = Object.entries({
    'Impersonate-User': fields.as,
    'Impersonate-Uid': fields['as-uid'],
    'Impersonate-Group': fields['as-groups'],
    ...Object.fromEntries(extras.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  });
  // Node.js writes each character of a header as one byte, and the API server reads UTF-8.
  const encode = (value: unknown): string => Buffer.from(asText(value)).toString('latin1');
  const lists = headers.map(([name, given]) => [name, asList([given].flat()).map(encode).filter(Boolean)] as const);
  return Object.fromEntries(lists.filter(([, values]) => values.length > 0));
}
