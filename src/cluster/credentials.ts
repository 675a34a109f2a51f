import { impersonationOf, clientCertificateOf, loginOf } from './login/index.js';
import { kubeconfigError, readPem, selectContext, type ClusterOptions } from './kubeconfig.js';
import { Route, type Certificates } from '../net/route.js';

/** What one request needs to get in. */
export interface Access {
  readonly headers: Readonly<Record<string, string | string[]>>;
  readonly certificates: Certificates;
  /** Discards these credentials after a 401. It is undefined if there is no way to get others. */
  readonly discard: (() => void) | undefined;
}

export interface Credentials {
  readonly server: string;
  /** The context's namespace, if it has one. */
  readonly namespace: string | undefined;
  readonly route: Route;
  /** Every request asks anew, since tokens and certificates rotate. */
  access(): Promise<Access>;
}

/** Logs in once before it returns, so that a fault in the kubeconfig shows before any work starts. */
export async function loadCredentials(options: ClusterOptions): Promise<Credentials> {
  const { source, cluster, user, namespace } = selectContext(options);
  const blameKubeconfig = (error: unknown): never => {
    throw kubeconfigError(source, error);
  };
  const route = await Route.to(new URL(cluster.server), cluster).catch(blameKubeconfig);
  const login = await loginOf(user, cluster).catch(blameKubeconfig);
  const impersonation = impersonationOf(user);
  const read = async (): Promise<Access> => {
    const proof = await login.proof();
    const { cert, key } = proof.cert ? proof : clientCertificateOf(user);
    const certificates = { ca: readPem(cluster, cluster.caData, cluster.caFile), cert, key };
    route.prepare(certificates);
    const headers = { ...impersonation, ...(proof.authorization && { authorization: proof.authorization }) };
    return { headers, certificates, discard: login.forget?.bind(login, proof) };
  };
  const access = (): Promise<Access> => read().catch(blameKubeconfig);
  await access();
  return { server: cluster.server, namespace, route, access };
}
