// The cluster that a command judges against, read from manifests or from a live API server.
import type { JsonObject } from '../../kube/json.js';
import { MIRROR_KINDS, nameOf, type Kind } from '../../kube/object.js';
import type { Manifest } from '../../manifests/read.js';
import { isClusterScoped } from '../../policy/decide.js';
import { Snapshot } from '../../policy/view.js';
import type { ClusterReader } from './cluster-reader.js';

const VIEW_KINDS = ['RuntimeClass', 'Node', 'MachineConfigPool', 'PinnedImageSet', 'Namespace'] as const;

/** The kinds that few commands need. A cluster is asked for them only on first use. */
const LISTED_KINDS = ['MachineConfigNode', ...MIRROR_KINDS] as const;

type ListedKind = (typeof LISTED_KINDS)[number];

export interface Stored {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file?: string;
}

export class State {
  readonly view = new Snapshot();
  /** The whole objects of the classes, sets and pools. */
  readonly #stored = new Map<string, Stored>();
  /** The objects of the listed kinds that were added, and the lists that the cluster was asked for. */
  readonly #added: Stored[] = [];
  readonly #lists = new Map<ListedKind, Promise<Stored[]>>();

  /** With a `reader`, `list` also gives the cluster's objects. */
  constructor(
    manifests: readonly Manifest[] = [],
    readonly reader?: ClusterReader,
  ) {
    for (const manifest of manifests) this.add(manifest);
  }

  static async ofCluster(reader: ClusterReader): Promise<State> {
    const state = new State([], reader);
    for (const kind of VIEW_KINDS) {
      for await (const objects of reader.pages(kind)) {
        // An empty list shows that the cluster has none, which is more than not knowing.
        if (kind === 'MachineConfigPool') state.view.pools ??= new Map();
        if (kind === 'PinnedImageSet') state.view.imageSets ??= new Map();
        for (const object of objects) state.add({ kind, object });
      }
    }
    return state;
  }

  add(stored: Stored): void {
    const { kind, object } = stored;
    this.view.add(object);
    if (isClusterScoped(kind)) this.#stored.set(`${kind}/${nameOf(object)}`, stored);
    else if (LISTED_KINDS.some((listed) => listed === kind)) this.#added.push(stored);
  }

  /** The whole objects of a kind. One that was added replaces the cluster's object of the same name. */
  async list(kind: ListedKind): Promise<Stored[]> {
    const ofCluster = this.#lists.get(kind) ?? this.#read(kind);
    this.#lists.set(kind, ofCluster);
    const all = [...(await ofCluster), ...this.#added.filter((stored) => stored.kind === kind)];
    return [...new Map(all.map((stored) => [nameOf(stored.object), stored])).values()];
  }

  async #read(kind: ListedKind): Promise<Stored[]> {
    const stored: Stored[] = [];
    for await (const page of this.reader?.pages(kind) ?? []) stored.push(...page.map((object) => ({ kind, object })));
    return stored;
  }

  get(kind: Kind, name: string): Stored | undefined {
    return this.#stored.get(`${kind}/${name}`);
  }

  stored(): Stored[] {
    return [...this.#stored.values()];
  }
}
