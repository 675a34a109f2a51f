import type { ApiClient } from '../cluster/client.js';
import type { ClusterOptions } from '../cluster/kubeconfig.js';

/** The Kubernetes library takes half a second to load, so only a command that needs a cluster pays for it. */
export async function connect(options: ClusterOptions): Promise<ApiClient> {
  const [{ ApiClient }, { loadCredentials }] = await Promise.all([
    import('../cluster/client.js'),
    import('../cluster/kubeconfig.js'),
  ]);
  return new ApiClient(await loadCredentials(options));
}

export interface NamespaceFlags {
  readonly namespace?: string;
  readonly allNamespaces?: true;
}

/** As kubectl picks it. Undefined means all. */
export function namespaceFor({ namespace, allNamespaces }: NamespaceFlags, client: ApiClient): string | undefined {
  return allNamespaces ? undefined : (namespace ?? client.namespace);
}
