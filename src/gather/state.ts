// The cluster that a command judges against: manifests, or a live one.
import type { JsonObject } from '../kube/json.js';
import { nameOf, type Kind } from '../kube/object.js';
import type { Manifest } from '../manifests/read.js';
import { isClusterScoped } from '../policy/decide.js';
import { Snapshot } from '../policy/view.js';
import type { ClusterReader } from './cluster-reader.js';

const VIEW_KINDS = ['RuntimeClass', 'Node', 'MachineConfigPool', 'PinnedImageSet', 'Namespace'] as const;

export interface Stored {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file?: string;
}

export class State {
  readonly view = new Snapshot();
  /** The classes, sets and pools, whole. */
  readonly #stored = new Map<string, Stored>();

  constructor(manifests: readonly Manifest[] = []) {
    for (const manifest of manifests) this.add(manifest);
  }

  static async ofCluster(reader: ClusterReader): Promise<State> {
    const state = new State();
    for (const kind of VIEW_KINDS) {
      for await (const objects of reader.pages(kind)) {
        // A list with nothing in it is knowledge too.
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
  }

  get(kind: Kind, name: string): Stored | undefined {
    return this.#stored.get(`${kind}/${name}`);
  }

  stored(): Stored[] {
    return [...this.#stored.values()];
  }
}
