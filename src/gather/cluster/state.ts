// The cluster that a command judges against, read from manifests or from a live API server.
import type { ListOptions } from '../../cluster/client.js';
import { asObject, type JsonObject } from '../../kube/json.js';
import { MIRROR_KINDS, nameOf, namespaceOf, type Kind } from '../../kube/object.js';
import type { Manifest, OtherObject } from '../../manifests/read.js';
import { defaultConfig, type Config } from '../../policy/config.js';
import { isClusterScoped } from '../../policy/decide.js';
import { Snapshot } from '../../policy/view.js';
import type { ClusterReader } from './cluster-reader.js';

const VIEW_KINDS = [
  'RuntimeClass',
  'Node',
  'MachineConfigPool',
  'PinnedImageSet',
  'Namespace',
  'NodePool',
  'EC2NodeClass',
] as const;

/** The kinds that few commands need. A cluster is asked for them only on first use. */
const LISTED_KINDS = ['MachineConfigNode', ...MIRROR_KINDS] as const;

type ListedKind = (typeof LISTED_KINDS)[number];

export interface Stored {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file?: string;
}

/** An object that names no namespace is in whichever one is asked for. Of two with one name, the later stands. */
function objectsOf(manifests: readonly Manifest[], kind: Kind, namespace: string | undefined): JsonObject[] {
  const objects = new Map<unknown, JsonObject>();
  for (const { object } of manifests.filter((manifest) => manifest.kind === kind)) {
    const own = namespaceOf(object) ?? namespace;
    const key = asObject(object.metadata).name === undefined ? object : `${own ?? ''}/${nameOf(object)}`;
    if (namespace === undefined || own === namespace) objects.set(key, object);
  }
  return [...objects.values()];
}

export class State {
  /** The objects of the --state files. */
  readonly manifests: readonly Manifest[];
  readonly view = new Snapshot();
  /** The live cluster was searched for our webhook, and certainly has none. */
  lacksWebhook = false;
  /** The whole objects of the classes, sets and pools. */
  readonly #stored = new Map<string, Stored>();
  /** The objects of the listed kinds that were added, and the lists that the cluster was asked for. */
  readonly #added: Stored[] = [];
  readonly #lists = new Map<ListedKind, Promise<Stored[]>>();
  readonly #isFromFiles: boolean;

  /** With neither `manifests` nor a `reader`, nothing is known of the cluster. */
  constructor(
    manifests?: readonly Manifest[],
    readonly reader?: ClusterReader,
    /** The configuration to judge by. */
    readonly config: Config = defaultConfig,
    /** The objects of the --state files whose kinds we do not read. */
    readonly others: readonly OtherObject[] = [],
  ) {
    this.#isFromFiles = manifests !== undefined;
    this.manifests = manifests ?? [];
    for (const manifest of this.manifests) this.add(manifest);
  }

  static async ofCluster(reader: ClusterReader, config?: Config): Promise<State> {
    const state = new State(undefined, reader, config);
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

  /** Where the list of classes came from. Without one, a class that the view lacks may still exist. */
  get classesFrom(): 'cluster' | 'state' | undefined {
    if (this.reader) return this.reader.hidden.has('RuntimeClass') ? undefined : 'cluster';
    return this.#isFromFiles ? 'state' : undefined;
  }

  /** Streams the objects of a kind, and keeps none. Selectors only spare a live cluster work: files ignore them. */
  async *pages(kind: Kind, namespace?: string, options?: ListOptions): AsyncGenerator<readonly JsonObject[]> {
    if (this.reader) yield* this.reader.pages(kind, namespace, options);
    else yield objectsOf(this.manifests, kind, namespace);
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
