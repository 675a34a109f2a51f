// `audit -o name`: the pods to give to `kubectl delete`.
import type { AstrayPod } from '../../audit/auditor.js';
import type { Workloads } from '../../gather/cluster/workloads.js';
import { isDnsSubdomain } from '../../kube/names.js';
import { namespaceOf } from '../../kube/object.js';
import type { Report } from '../../report/report.js';
import { InputError } from '../../text/errors.js';
import { counted, listed } from '../../text/quote.js';
import { print, showRemarks } from '../terminal.js';

const WHY = 'because a name such as pod/web-1 holds no namespace, and kubectl could delete another pod of that name';

export function refuseAllNamespaces(): never {
  throw new InputError(`-o name cannot be used with -A, ${WHY}. Give one namespace with -n`);
}

export function requireOneNamespace({ namespace, state: { manifests } }: Workloads): void {
  const pods = manifests.filter(({ kind }) => kind === 'Pod');
  const namespaces = [...new Set(pods.map(({ object }) => namespaceOf(object) ?? 'default'))];
  if (namespace !== undefined || namespaces.length <= 1) return;
  throw new InputError(
    `-o name needs one namespace, ${WHY}. --state has pods in ${listed(namespaces)}. Choose one with -n`,
  );
}

/** A name from a file may be anything, and this list goes to a shell, so only names that a pod can have are printed. */
export function printNames(astray: readonly AstrayPod[], { notes, errors }: Report): void {
  const isListed = ({ isReplaced, name }: AstrayPod): boolean => isReplaced && isDnsSubdomain(name);
  const left = astray.filter((pod) => !isListed(pod)).map(({ name }) => name);
  const message = `left out ${counted(left.length, 'pod')} that no controller would create again on another node: ${listed(left)}`;
  showRemarks('note', left.length > 0 ? [...notes, { message }] : notes);
  showRemarks('error', errors);
  print(astray.filter(isListed).map(({ name }) => `pod/${name}`));
}
