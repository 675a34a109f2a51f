// What the pods on a cluster show about handlers, and about their own failures.
import { asName, asObject, asText, at, type JsonObject } from '../../kube/json.js';
import { NodeIndex } from '../../kube/node-index.js';
import { kindOf, nameOf, namespaceOf } from '../../kube/object.js';
import { decideFailure } from '../../policy/decide.js';
import type { Context, Finding } from '../../policy/rule.js';
import { SANDBOX_FAILED, hasSandbox, readEvent, sandboxError, type PodEvent } from '../../kube/pod-state.js';
import { handlerError } from '../../kube/runtime-errors.js';
import type { State } from './state.js';

/** The kubelet reports a failed pull, and a container that it could not create or start, with the reason `Failed`. */
const REASONS = [SANDBOX_FAILED, 'Failed'];

/** The warning events of the pods in a namespace or a cluster. With `pod`, a live cluster sends only that pod's. */
export async function* podWarnings(state: State, namespace?: string, pod?: string): AsyncGenerator<JsonObject> {
  const fieldSelector = `involvedObject.kind=Pod,type=Warning${pod === undefined ? '' : `,involvedObject.name=${pod}`}`;
  for await (const page of state.pages('Event', namespace, { fieldSelector, limit: 500 })) yield* page;
}

interface Seen {
  readonly working: Set<string>;
  readonly failing: Set<string>;
}

/** Give it the events first, then every pod, and then ask it for a context that knows what the pods showed. */
export class Evidence {
  /** When each class was created. */
  readonly #created = new Map<string, string>();
  /** The events by their pod's namespace and name. The UID tells a pod from an earlier one of the same name. */
  readonly #events = new Map<string, { uid: string | undefined; event: PodEvent }[]>();
  readonly #nodes = new Map<string, Seen>();

  /** Of the objects, it reads only the RuntimeClasses. */
  constructor(objects: Iterable<JsonObject>) {
    for (const object of objects) {
      if (kindOf(object) !== 'RuntimeClass') continue;
      this.#created.set(nameOf(object), asText(asObject(object.metadata).creationTimestamp));
    }
  }

  static of(state: State): Evidence {
    return new Evidence(state.stored().map(({ object }) => object));
  }

  addEvent(object: JsonObject): void {
    const { kind, namespace, name, uid } = asObject(object.involvedObject);
    if (kind !== 'Pod' || !REASONS.includes(asText(object.reason))) return;
    const key = `${asText(namespace)}/${asText(name)}`;
    const events = this.#events.get(key) ?? [];
    events.push({ uid: asName(uid), event: readEvent(object) });
    this.#events.set(key, events);
  }

  /** Notes what a stored pod shows about its node, and returns its findings of pod-failing. */
  observe(pod: JsonObject, context: Context, owner?: JsonObject): readonly Finding[] {
    const node = asName(asObject(pod.spec).nodeName);
    if (node === undefined) return [];
    const uid = asName(asObject(pod.metadata).uid);
    const events = (this.#events.get(`${namespaceOf(pod) ?? ''}/${nameOf(pod)}`) ?? [])
      .filter((entry) => entry.uid === uid)
      .map(({ event }) => event);
    const runtimeClass = context.view.classes.get(asText(asObject(pod.spec).runtimeClassName));
    if (runtimeClass) {
      const { name, handler } = runtimeClass;
      if (handlerError(sandboxError(pod, events) ?? '', handler)) this.#seenOn(node).failing.add(handler);
      else if (this.#confirms(pod, name)) this.#seenOn(node).working.add(handler);
    }
    return decideFailure({ object: pod, owner }, events, context).findings;
  }

  /** A copy of the context in which each node knows the handlers that its pods confirmed or refuted. */
  inform(context: Context): Context {
    if (this.#nodes.size === 0) return context;
    const nodes = new NodeIndex();
    for (const node of context.view.nodes.values()) {
      const seen = this.#nodes.get(node.name);
      const known = seen && { ...node, working: [...seen.working].sort(), failing: [...seen.failing].sort() };
      nodes.set(node.name, known ?? node);
    }
    const view = new Proxy(context.view, {
      get: (original, key): unknown => (key === 'nodes' ? nodes : Reflect.get(original, key)),
    });
    return { ...context, view };
  }

  /** A pod that is older than its class was started under an earlier class of that name, perhaps with another handler. */
  #confirms(pod: JsonObject, className: string): boolean {
    const started = asText(at(pod, ['status', 'startTime']));
    const isRunning = at(pod, ['status', 'phase']) === 'Running' || hasSandbox(pod);
    return isRunning && (started === '' || started >= (this.#created.get(className) ?? ''));
  }

  #seenOn(node: string): Seen {
    const seen = this.#nodes.get(node) ?? { working: new Set(), failing: new Set() };
    this.#nodes.set(node, seen);
    return seen;
  }
}
