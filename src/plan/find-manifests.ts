// Finds the manifests from which a cluster's workloads were applied.
import type { Config } from '../policy/config.js';
import { asObject } from '../kube/json.js';
import { kindName } from '../kube/kinds.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { readPods } from '../kube/pod.js';
import type { Manifest } from '../manifests/read.js';
import { describeIdentity, type Identity } from '../report/report.js';

export interface Found {
  readonly manifests: readonly Manifest[];
  /** Why they may be another workload's, in words that follow "not fixed, because". */
  readonly doubt?: string | undefined;
}

/** A kustomization's patch has its workload's kind and name, but lacks fields that the API server requires. */
export function isPatch({ kind, object }: Manifest, config: Config): boolean {
  if (object.apiVersion === 'apps/v1' && asObject(object.spec).selector === undefined) return true;
  return readPods(kind, object, config).every(({ containers }) => containers.every(({ image }) => image === ''));
}

/** Returns a function that finds the manifests of one of these workloads. */
export function manifestFinder(
  all: readonly Manifest[],
  workloads: readonly Identity[],
  config: Config,
): (workload: Identity) => Found {
  const byName = new Map<string, { manifests: Manifest[]; namesakes: Identity[] }>();
  for (const workload of workloads) {
    const key = `${workload.kind}/${workload.name}`;
    const named = byName.get(key) ?? { manifests: [], namesakes: [] };
    byName.set(key, named);
    named.namesakes.push(workload);
  }
  for (const manifest of all)
    byName.get(`${kindName(manifest.kind)}/${nameOf(manifest.object)}`)?.manifests.push(manifest);

  return (workload) => {
    const { manifests: named = [], namesakes = [] } = byName.get(`${workload.kind}/${workload.name}`) ?? {};
    const inNamespace = (namespace?: string): Manifest[] =>
      named.filter(({ object }) => namespaceOf(object) === namespace);
    const exact = inNamespace(workload.namespace);
    if (exact.length > 0) return { manifests: exact };
    const manifests = inNamespace(undefined);
    const doubting = (why: string): Found => ({ manifests, doubt: `this manifest names no namespace, and ${why}` });
    const rival = namesakes.find((other) => other !== workload && inNamespace(other.namespace).length === 0);
    if (rival) return doubting(`it may be the one of ${describeIdentity(rival)}`);
    const whole = manifests.filter((manifest) => !isPatch(manifest, config));
    return whole.length > 1 ? doubting('another manifest has the same name') : { manifests };
  };
}
