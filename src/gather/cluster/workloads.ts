// The one way in which a command finds workloads and pods, in a cluster or in --state files.
import { asLabels, asObject, type JsonObject } from '../../kube/json.js';
import { isCustomWorkload, podKinds, type Kind } from '../../kube/kinds.js';
import { isDnsLabel } from '../../kube/names.js';
import { labelsOf, nameOf, namespaceOf } from '../../kube/object.js';
import { readPods } from '../../kube/pod.js';
import { matchesAll, type Requirement } from '../../kube/selector.js';
import type { Remark } from '../../manifests/read.js';
import { describeIdentity } from '../../report/report.js';
import { InputError } from '../../text/errors.js';
import { listed, quote } from '../../text/quote.js';
import type { Progress } from '../progress.js';
import type { ClusterReader } from './cluster-reader.js';
import { namespaceFor, type NamespaceFlags } from './connect.js';
import { parseLabelSelector } from './label-selector.js';
import { openCluster, type ClusterFlags } from './open.js';
import { Owners, type Member } from './owners.js';
import type { State } from './state.js';

export type { Member };

/** The flags that choose which workloads are read. */
export interface ScopeFlags extends NamespaceFlags {
  readonly selector?: string;
}

export type WorkloadFlags = ClusterFlags & ScopeFlags;

/** OLM copies an operator's ClusterServiceVersion into every namespace that the operator watches. */
const NOT_A_COPY = '!olm.copiedFrom';

/** Returns the requirements of `--selector`, and refuses faulty flags. */
function parseScope({ namespace, selector = '' }: ScopeFlags): Requirement[] {
  if (namespace !== undefined && !isDnsLabel(namespace)) {
    throw new InputError(`--namespace: ${quote(namespace)} is not the name of a namespace`);
  }
  return parseLabelSelector(selector);
}

/** Lists a kind, and gives the members among each page. */
async function* membersOf(
  state: State,
  owners: Owners,
  kind: Kind,
  namespace: string | undefined,
  podSelector: string | undefined,
): AsyncGenerator<Member[]> {
  // A selected pod's ReplicaSet or Job may have other labels than the pod.
  const labelSelector = kind === 'Pod' ? podSelector : kind === 'ClusterServiceVersion' ? NOT_A_COPY : undefined;
  for await (const page of state.pages(kind, namespace, { labelSelector })) {
    yield page.flatMap((object) => owners.add(kind, object, namespaceOf(object) ?? namespace) ?? []);
  }
}

/** The pods of one workload. */
export async function* podsOfWorkload(state: State, kind: Kind, object: JsonObject): AsyncGenerator<JsonObject> {
  const { config } = state;
  const namespace = namespaceOf(object);
  const owners = new Owners(config);
  // Without its own owners, a ReplicaSet or Job is the workload of its pods.
  const itself = owners.add(kind, { ...object, metadata: { name: nameOf(object) } }, namespace);
  // Only the selector is sure to match the pods of earlier templates too. A CronJob has none.
  const labels =
    kind === 'CronJob'
      ? labelsOf(readPods(kind, object, config)[0]?.template ?? {})
      : asLabels(asObject(asObject(object.spec).selector).matchLabels);
  const selector = [...labels].map(([key, value]) => `${key}=${value}`).join() || undefined;
  // What stands between one of Kubernetes' own workloads and its pods is known by its name, and need not be listed.
  const all = podKinds(config);
  for (const each of all.slice(isCustomWorkload(kind) ? all.indexOf(kind) + 1 : -1)) {
    for await (const members of membersOf(state, owners, each, namespace, selector)) {
      if (each !== 'Pod' || !itself) continue;
      const wanted = describeIdentity(itself.workload);
      for (const { object: pod, workload } of members) if (describeIdentity(workload) === wanted) yield pod;
    }
  }
}

/** All the workloads and pods of a namespace or a cluster. */
export class Workloads {
  /** Undefined where every namespace is read. */
  readonly namespace: string | undefined;
  readonly #selector: string | undefined;
  readonly #requirements: readonly Requirement[];

  constructor(
    /** The nodes, classes and other objects that the workloads are judged against. */
    readonly state: State,
    flags: ScopeFlags,
    private readonly notes: Remark[],
  ) {
    this.#selector = flags.selector;
    this.#requirements = parseScope(flags);
    this.namespace = namespaceFor(flags, state.reader?.client);
    if (this.namespace !== undefined && flags.namespace === undefined) {
      notes.push({ message: `workloads were read from the namespace ${this.namespace} only. -A reads them all` });
    }
  }

  static async open(flags: WorkloadFlags, notes: Remark[], progress: Progress): Promise<Workloads> {
    parseScope(flags);
    return new Workloads(await openCluster(flags, { notes, progress, isLive: true }), flags, notes);
  }

  /** Undefined where the objects come from files. */
  get reader(): ClusterReader | undefined {
    return this.state.reader;
  }

  /**
   * Gives a page at a time, so that memory does not grow with the number of pods. What stands between a workload and
   * its pods is left out, because old ReplicaSets and Jobs linger with templates that nothing runs.
   */
  async *pages(): AsyncGenerator<readonly Member[]> {
    const { state, namespace } = this;
    const owners = new Owners(state.config);
    const withoutPods: string[] = [];
    let count = 0;
    for (const kind of podKinds(state.config)) {
      for await (const page of membersOf(state, owners, kind, namespace, this.#selector)) {
        const members = page.filter(({ object }) => this.#isSelected(object));
        for (const member of members) if (this.#missesPods(member)) withoutPods.push(nameOf(member.object));
        count += members.length;
        yield members;
      }
    }
    if (withoutPods.length > 0) {
      const message = `--selector matches ${listed(withoutPods)} but not the labels of their pods, so only their templates were read`;
      this.notes.push({ message });
    }
    if (count === 0) this.notes.push({ message: `no workload or pod was found${this.#describeScope()}` });
  }

  #describeScope(): string {
    const { namespace, reader } = this;
    return [
      namespace === undefined ? '' : ` in the namespace ${namespace}`,
      reader ? '' : ' in the --state files',
      this.#selector ? ` with the labels ${quote(this.#selector)}` : '',
    ].join('');
  }

  #isSelected(object: JsonObject): boolean {
    return this.#requirements.length === 0 || matchesAll(this.#requirements, labelsOf(object));
  }

  #missesPods({ kind, object }: Member): boolean {
    if (kind === 'Pod' || this.#requirements.length === 0) return false;
    return readPods(kind, object, this.state.config).some(({ template }) => !this.#isSelected(template));
  }
}
