// Says why the API server does not let the caller run a probe, and what to do about it.
import type { ApiError } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { asObject } from '../kube/json.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';

const NEEDED = [
  ['create', 'pods'],
  ['get', 'pods'],
  ['list', 'pods'],
  ['delete', 'pods'],
  ['list', 'events'],
] as const;

/** Checks RBAC before the first pod is created, so that none is left behind by a caller who may not delete it. */
export async function requireAccess(client: ApiClient, namespace: string): Promise<void> {
  const denied = await Promise.all(
    NEEDED.map(async ([verb, resource]) => {
      const body = { spec: { resourceAttributes: { namespace, verb, resource } } };
      const review = await client.request('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { body });
      return asObject(review.status).allowed === true ? [] : [`${verb} ${resource}`];
    }),
  );
  if (denied.flat().length === 0) return;
  throw new InputError(
    `RBAC does not let you ${denied.flat().join(', ')} in the namespace ${quote(namespace)}. Choose another namespace with -n, or ask for the "edit" role in this one`,
  );
}

const POLICY_ADVICE =
  'Choose a namespace that it exempts with -n. If it limits registries, use --image to name an image that does not exist in an allowed one';

/** What the API server's message contains, who refused the pod in that case, and what the caller can do. */
const CAUSES: readonly (readonly [RegExp, string, string])[] = [
  [/(?:exceeded|failed|unknown for) quota/, 'a ResourceQuota', 'Choose another namespace with -n, or lower --parallel'],
  [/(?:minimum|maximum) \S+ usage per|limit to request ratio/, 'a LimitRange', 'Choose another namespace with -n'],
  [/violates PodSecurity/, 'Pod Security', 'A webhook has probably changed the pod. Choose another namespace with -n'],
  [/failed calling webhook/, 'a webhook that is not answering', 'Try again once that webhook is back'],
  [/admission webhook .* denied/, 'another admission webhook', POLICY_ADVICE],
  [/ValidatingAdmissionPolicy/, 'an admission policy', POLICY_ADVICE],
];

export function explainRefusal(error: ApiError): string {
  if (error.status === undefined) return error.message;
  const [, refuser = 'the API server', advice = '--dry-run prints the pod'] =
    CAUSES.find(([pattern]) => pattern.test(error.detail)) ?? [];
  const detail = error.detail.replace(/^pods "[^"]*" is forbidden: /, '').replace(/[.\s]$/, '');
  return `${refuser} refused the pod: ${detail}. ${advice}`;
}
