import type { Logger } from 'pino';
import type { JsonObject } from '../kube/json.js';
import { KarpenterPools, type KarpenterKind } from '../kube/karpenter.js';
import { isDnsSubdomain } from '../kube/names.js';
import { NodeIndex } from '../kube/node-index.js';
import { readNode } from '../kube/node.js';
import { readPinnedImageSet, readPool, type MachineConfigPool, type PinnedImageSet } from '../kube/openshift.js';
import { readRuntimeClass, type RuntimeClass } from '../kube/runtime-class.js';
import type { ClusterView, ViewSource } from '../policy/view.js';
import type { ApiClient } from './client.js';
import { Reflector, type Store } from './reflector.js';

/** The time allowed for reading one class from the API server. It is half of the webhook's default timeout. */
const LIVE_READ_MS = 1000;
/** How long an admitted class is read live. It is longer than a dead watch of classes can go unnoticed. */
const EXPECT_CHANGE_MS = 10_000;
/** The server needs no list of exempt namespaces, since the webhook's namespaceSelector keeps their requests away. */
const NO_NAMESPACES: ReadonlySet<string> = new Set();

/** The server's copy of the cluster's classes, nodes, node pools, machine config pools and sets, which watches keep current. */
export class LiveView implements ViewSource {
  readonly #classes = new Map<string, RuntimeClass>();
  readonly #nodes = new NodeIndex();
  readonly #pools = new Map<string, MachineConfigPool>();
  readonly #imageSets = new Map<string, PinnedImageSet>();
  readonly #karpenter = new KarpenterPools();
  /** The notes about node pools that hold at present, each of which has been logged. */
  #poolNotes: readonly string[] = [];
  /** The classes that we admitted and that the watch has not delivered yet, each with the time when we stop waiting. */
  readonly #expected = new Map<string, number>();
  readonly #watches;
  #isReady = false;

  constructor(
    private readonly client: ApiClient,
    private readonly log: Logger,
  ) {
    const onWrite = (name: string): void => void this.#expected.delete(name);
    const slow = { watchSeconds: 20 };
    const ofKarpenter = (kind: KarpenterKind): Reflector<JsonObject> =>
      new Reflector(client, { kind, store: this.#storeOf(kind), read: (object) => object, ...slow }, log);
    this.#watches = {
      nodePools: ofKarpenter('NodePool'),
      nodeClasses: ofKarpenter('EC2NodeClass'),
      classes: new Reflector(
        client,
        { kind: 'RuntimeClass', store: this.#classes, read: readRuntimeClass, watchSeconds: 5, onWrite },
        log,
      ),
      nodes: new Reflector(client, { kind: 'Node', store: this.#nodes, read: readNode, ...slow }, log),
      pools: new Reflector(client, { kind: 'MachineConfigPool', store: this.#pools, read: readPool, ...slow }, log),
      imageSets: new Reflector(
        client,
        { kind: 'PinnedImageSet', store: this.#imageSets, read: readPinnedImageSet, ...slow },
        log,
      ),
    };
  }

  /** Starts the watches. They run until `signal` is aborted. */
  start(signal?: AbortSignal): this {
    for (const watch of Object.values(this.#watches)) void watch.run(signal);
    return this;
  }

  waitingFor(): string[] {
    const reasons = this.#isReady ? [] : Object.values(this.#watches).flatMap((watch) => watch.waitingFor ?? []);
    this.#isReady = reasons.length === 0;
    return reasons;
  }

  ages(): (readonly [string, number])[] {
    return Object.values(this.#watches)
      .filter((watch) => watch.isKnown)
      .map((watch) => [watch.resource, (performance.now() - watch.confirmedAt) / 1000]);
  }

  expectChange(className: string): void {
    const now = performance.now();
    for (const [name, until] of this.#expected) {
      if (until > now) break;
      this.#expected.delete(name);
    }
    this.#expected.delete(className);
    if (isDnsSubdomain(className)) this.#expected.set(className, now + EXPECT_CHANGE_MS);
  }

  viewFor(className: string | undefined): ClusterView | Promise<ClusterView> {
    if (className === undefined) return this.#view(this.#classes);
    const until = this.#expected.get(className);
    const isFresh = this.#watches.classes.isCurrent && (until === undefined || until < performance.now());
    return isFresh && this.#classes.has(className) ? this.#view(this.#classes) : this.#readLive(className);
  }

  /** Reads a class from the API server for one request. It is not stored, since the watch may have a newer one. */
  async #readLive(className: string): Promise<ClusterView> {
    try {
      const object = await this.client.get('RuntimeClass', className, undefined, { timeoutMs: LIVE_READ_MS });
      return this.#view(new Map(object ? [[className, readRuntimeClass(object)]] : []));
    } catch (error) {
      if (this.#classes.has(className)) return this.#view(this.#classes);
      throw error;
    }
  }

  #storeOf(kind: KarpenterKind): Store<JsonObject> {
    const karpenter = this.#karpenter;
    // A list delivers many pools at once, and they are expanded only after the last.
    const noteSoon = (): void => void setImmediate(() => this.#notePools());
    return {
      keys: () => karpenter.keys(kind),
      set(_name, object) {
        karpenter.set(kind, object);
        noteSoon();
      },
      delete(name) {
        karpenter.delete(kind, name);
        noteSoon();
      },
    };
  }

  #notePools(): void {
    const { notes } = this.#karpenter;
    for (const note of notes) if (!this.#poolNotes.includes(note)) this.log.warn({ resource: 'nodepools' }, note);
    this.#poolNotes = notes;
  }

  #view(classes: ReadonlyMap<string, RuntimeClass>): ClusterView {
    return {
      classes,
      nodes: this.#nodes,
      nodePools: this.#karpenter.templates,
      pools: this.#watches.pools.isKnown ? this.#pools : undefined,
      imageSets: this.#watches.imageSets.isKnown ? this.#imageSets : undefined,
      ignoredNamespaces: NO_NAMESPACES,
    };
  }
}
