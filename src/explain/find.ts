// Finds the object to explain, and the pods that belong to it.
import type { State } from '../gather/cluster/state.js';
import { podsOfWorkload } from '../gather/cluster/workloads.js';
import type { JsonObject } from '../kube/json.js';
import { kindName, type Kind } from '../kube/kinds.js';
import { nameOf, namespaceOf } from '../kube/object.js';
import { classNameOf } from '../kube/pod.js';
import { isClusterScoped } from '../policy/decide.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';

export interface Found {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly state: State;
}

function describe(kind: Kind, name: string, namespace: string | undefined): string {
  return `${kindName(kind)} ${quote(name)}${namespace === undefined ? '' : ` in the namespace ${quote(namespace)}`}`;
}

async function inFiles(state: State, kind: Kind, name: string, namespace: string | undefined): Promise<JsonObject> {
  const named: JsonObject[] = [];
  for await (const page of state.pages(kind, namespace)) named.push(...page.filter((each) => nameOf(each) === name));
  const namespaces = [...new Set(named.map((object) => namespaceOf(object) ?? 'default'))];
  if (namespaces.length > 1) throw new InputError(`${quote(name)} is in ${listed(namespaces)}. Choose one with -n`);
  const object = named.at(-1);
  if (!object) throw new InputError(`--state has no ${describe(kind, name, namespace)}`);
  return object;
}

/** Without a namespace, a live cluster is asked for the context's, and files are searched in all. */
export async function find(state: State, kind: Kind, name: string, namespace: string | undefined): Promise<Found> {
  const { reader } = state;
  if (!reader) return { kind, object: await inFiles(state, kind, name, namespace), state };
  const within = isClusterScoped(kind) ? undefined : (namespace ?? reader.client.namespace);
  const object = await reader.get(kind, name, within);
  if (!object) throw new InputError(`there is no ${describe(kind, name, within)}`);
  state.add({ kind, object });
  return { kind, object, state };
}

/** The pod itself, the pods of a workload, or the pods that use a class. */
export async function* podsOf({ kind, object, state }: Found): AsyncGenerator<JsonObject> {
  if (kind === 'Pod') yield object;
  else if (kind !== 'RuntimeClass') yield* podsOfWorkload(state, kind, object);
  else {
    for await (const page of state.pages('Pod'))
      yield* page.filter((pod) => classNameOf('Pod', pod) === nameOf(object));
  }
}
