// Which pods the webhook is sent. The chart's match conditions say the same in CEL.
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../kube/names.js';
import type { Pod } from '../kube/pod.js';
import type { Requirement } from '../kube/selector.js';
import type { Config } from './config.js';

function namesWindows({ key, operator, values }: Requirement): boolean {
  if (key === BUILD_LABEL) return operator !== 'NotIn' && operator !== 'DoesNotExist';
  if (key !== OS_LABEL && key !== BETA_OS_LABEL) return false;
  return operator === 'In' ? values.has('windows') : operator === 'NotIn' && values.has('linux');
}

/** The pod asks for Windows by its `spec.os`, its nodeSelector or its required node affinity. */
export function asksForWindows({ os, scheduling: { nodeSelector, terms = [] } }: Pod): boolean {
  return (
    [os, nodeSelector.get(OS_LABEL), nodeSelector.get(BETA_OS_LABEL)].includes('windows') ||
    nodeSelector.has(BUILD_LABEL) ||
    terms.some(({ matchExpressions }) => matchExpressions.some(namesWindows))
  );
}

/** The chart leaves these namespaces out. */
export function isSystemNamespace(namespace: string | undefined): boolean {
  return namespace === 'kube-system' || namespace === 'kube-node-lease';
}

/** A pod outside the scope is never patched or denied, though the commands still warn about it. */
export function isInScope(pod: Pod, namespace: string | undefined, { pods: { scope } }: Config): boolean {
  if (isSystemNamespace(namespace)) return false;
  return pod.className !== undefined || scope === 'all' || (scope === 'windows' && asksForWindows(pod));
}
