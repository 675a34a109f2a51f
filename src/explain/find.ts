// Finds the object to explain, and the pods and events that belong to it, in a cluster or in --state files.
import type { ClusterOptions } from '../cluster/kubeconfig.js';
import { ClusterReader } from '../gather/cluster/cluster-reader.js';
import { connect } from '../gather/cluster/connect.js';
import type { Progress } from '../gather/progress.js';
import { State } from '../gather/cluster/state.js';
import { asLabels, asObject, at, type JsonObject } from '../kube/json.js';
import { labelsOf, nameOf, namespaceOf, type Kind } from '../kube/object.js';
import { classNameOf, controllerOf, readPod } from '../kube/pod.js';
import { readState, type Manifest, type Remark } from '../manifests/read.js';
import { isClusterScoped } from '../policy/decide.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';

export interface FindFlags extends ClusterOptions {
  readonly state?: readonly string[];
  readonly namespace?: string;
}

export interface Found {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly state: State;
  /** The objects of the --state files. */
  readonly manifests: readonly Manifest[];
}

async function inFiles(kind: Kind, name: string, { state, namespace }: FindFlags): Promise<Found> {
  const manifests = await readState(state ?? []);
  const named = manifests
    .filter((manifest) => manifest.kind === kind && nameOf(manifest.object) === name)
    .map(({ object }) => object)
    .filter((object) => namespace === undefined || (namespaceOf(object) ?? namespace) === namespace);
  const namespaces = [...new Set(named.map((object) => namespaceOf(object) ?? 'default'))];
  if (namespaces.length > 1) throw new InputError(`${quote(name)} is in ${listed(namespaces)}. Choose one with -n`);
  const object = named.at(-1);
  const within = namespace === undefined ? '' : ` in the namespace ${quote(namespace)}`;
  if (!object) throw new InputError(`--state has no ${kind} ${quote(name)}${within}`);
  return { kind, object, state: new State(manifests), manifests };
}

export async function find(
  kind: Kind,
  name: string,
  flags: FindFlags,
  notes: Remark[],
  progress: Progress,
): Promise<Found> {
  if (flags.state) return inFiles(kind, name, flags);
  const client = await connect(flags);
  const namespace = isClusterScoped(kind) ? undefined : (flags.namespace ?? client.namespace);
  const object = await client.get(kind, name, namespace);
  if (!object) {
    const within = namespace === undefined ? '' : ` in the namespace ${quote(namespace)}`;
    throw new InputError(`there is no ${kind} ${quote(name)}${within}`);
  }
  const state = await State.ofCluster(new ClusterReader(client, notes, progress));
  state.add({ kind, object });
  return { kind, object, state, manifests: [] };
}

async function* listOf(kind: Kind, { state, manifests, object }: Found, selectors = {}): AsyncGenerator<JsonObject> {
  const namespace = namespaceOf(object);
  for await (const page of state.reader?.pages(kind, namespace, selectors) ?? []) yield* page;
  for (const manifest of manifests) {
    const isThere = namespace === undefined || (namespaceOf(manifest.object) ?? namespace) === namespace;
    if (manifest.kind === kind && isThere) yield manifest.object;
  }
}

/** A Deployment's ReplicaSets and a CronJob's Jobs are named after it, with one more part. */
function isPodOf(pod: JsonObject, { kind, object }: Found): boolean {
  const { kind: ownerKind, name: ownerName } = controllerOf(pod) ?? {};
  const between = { Deployment: 'ReplicaSet', CronJob: 'Job' }[kind as string];
  if (between === undefined) return ownerKind === kind && ownerName === nameOf(object);
  return ownerKind === between && String(ownerName).replace(/-[^-]*$/, '') === nameOf(object);
}

/** The pod itself, the pods of a workload, or the pods that use a class. */
export async function* podsOf(found: Found): AsyncGenerator<JsonObject> {
  const { kind, object } = found;
  if (kind === 'Pod') yield object;
  else if (kind === 'RuntimeClass') {
    for await (const pod of listOf('Pod', found)) if (classNameOf('Pod', pod) === nameOf(object)) yield pod;
  } else {
    // Only the selector is sure to match the pods of earlier templates too. A CronJob has none.
    const { selector } = asObject(object.spec);
    const labels =
      kind === 'CronJob'
        ? labelsOf(asObject(at(object, readPod(kind, object)?.path.map(String) ?? [])))
        : asLabels(asObject(selector).matchLabels);
    const labelSelector = [...labels].map(([key, value]) => `${key}=${value}`).join() || undefined;
    for await (const pod of listOf('Pod', found, { labelSelector })) if (isPodOf(pod, found)) yield pod;
  }
}

/** The warning events of pods. For a pod they are its own, and otherwise those of the object's namespace. */
export async function eventsOf(found: Found): Promise<JsonObject[]> {
  const ofPod = found.kind === 'Pod' ? `,involvedObject.name=${nameOf(found.object)}` : '';
  const events: JsonObject[] = [];
  const fieldSelector = `involvedObject.kind=Pod,type=Warning${ofPod}`;
  for await (const event of listOf('Event', found, { fieldSelector })) events.push(event);
  return events;
}
