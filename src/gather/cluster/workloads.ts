// Streams the workloads and pods of a cluster, or of --state files, for the commands that look at all of them.
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { asList, asObject, asText, at, type JsonObject } from '../../kube/json.js';
import { isDnsLabel } from '../../kube/names.js';
import { labelsOf, nameOf, namespaceOf, type Kind } from '../../kube/object.js';
import { POD_KINDS, controllerOf, isIntermediate, readPod } from '../../kube/pod.js';
import { matchesAll, type Requirement } from '../../kube/selector.js';
import { readState, type Manifest, type Remark } from '../../manifests/read.js';
import { hasEnded } from '../../kube/pod-state.js';
import { describeIdentity, type Identity } from '../../report/report.js';
import { InputError } from '../../text/errors.js';
import { listed, quote } from '../../text/quote.js';
import { ClusterReader } from './cluster-reader.js';
import { connect, namespaceFor, type NamespaceFlags } from './connect.js';
import { parseLabelSelector } from './label-selector.js';
import type { Progress } from '../progress.js';
import { State } from './state.js';

export interface WorkloadFlags extends ClusterOptions, NamespaceFlags {
  readonly state?: readonly string[];
  readonly selector?: string;
}

/** A pod, or an object that holds a pod template. */
export interface Member {
  readonly kind: Kind;
  readonly object: JsonObject;
  /** The object at the top of its chain of controllers, such as a pod's Deployment. Without one, it is the object itself. */
  readonly workload: Identity;
  /** It is a pod or a Job that has ended, and will not run again. */
  readonly isFinished: boolean;
  /** It is a pod, and if it were deleted its controller would make another, which the scheduler places afresh. */
  readonly isReplaced: boolean;
}

type Pages = AsyncIterable<readonly JsonObject[]> | Iterable<readonly JsonObject[]>;

/** Owners come before what they own, so that each pod can be traced to its workload as it arrives. */
const KINDS = POD_KINDS;

/** A DaemonSet puts the next pod on the same node, and a custom controller may make none. */
const REPLACING = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job']);

/** A Job counts a deleted pod as a failure, and gives up once it has more failures than its backoffLimit. */
function hasNoRetries({ spec, status }: JsonObject): boolean {
  return Number(asObject(status).failed ?? 0) >= Number(asObject(spec).backoffLimit ?? 6);
}

function isFinished(kind: Kind, object: JsonObject): boolean {
  const { completionTime, conditions } = asObject(object.status);
  if (kind === 'Pod') return hasEnded(object);
  const hasFailed = ({ type, status }: JsonObject): boolean => type === 'Failed' && status === 'True';
  return kind === 'Job' && (completionTime !== undefined || asList(conditions).map(asObject).some(hasFailed));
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

export class Workloads {
  /** The workload of each ReplicaSet and Job that has a controller. */
  readonly #owners = new Map<string, Identity>();

  readonly #jobsWithoutRetries = new Set<string>();

  private constructor(
    /** The nodes, classes and other objects that the workloads are judged against. */
    readonly state: State,
    /** Undefined where the objects come from files. */
    readonly reader: ClusterReader | undefined,
    /** Undefined where every namespace is read. */
    readonly namespace: string | undefined,
    /** The objects of the --state files. */
    readonly manifests: readonly Manifest[],
    private readonly selector: { readonly text: string | undefined; readonly requirements: readonly Requirement[] },
    private readonly notes: Remark[],
  ) {}

  static async open(flags: WorkloadFlags, notes: Remark[], progress: Progress): Promise<Workloads> {
    const selector = { text: flags.selector, requirements: parseLabelSelector(flags.selector ?? '') };
    if (flags.namespace !== undefined && !isDnsLabel(flags.namespace)) {
      throw new InputError(`--namespace: ${quote(flags.namespace)} is not the name of a namespace`);
    }
    if (flags.state) {
      const manifests = await readState(flags.state);
      const namespace = flags.allNamespaces ? undefined : flags.namespace;
      return new Workloads(new State(manifests), undefined, namespace, manifests, selector, notes);
    }
    const reader = new ClusterReader(await connect(flags), notes, progress);
    const namespace = namespaceFor(flags, reader.client);
    if (namespace !== undefined && flags.namespace === undefined) {
      notes.push({ message: `workloads were read from the namespace ${namespace} only. -A reads them all` });
    }
    return new Workloads(await State.ofCluster(reader), reader, namespace, [], selector, notes);
  }

  /**
   * Gives a page at a time, so that memory does not grow with the number of pods. ReplicaSets and Jobs that have a
   * controller are left out, because old ones linger with templates that nothing runs.
   */
  async *pages(): AsyncGenerator<readonly Member[]> {
    const withoutPods: string[] = [];
    let count = 0;
    for (const kind of KINDS) {
      for await (const page of this.#list(kind)) {
        const members = page.flatMap((object) => this.#memberOf(kind, object) ?? []);
        withoutPods.push(...members.filter((member) => this.#missesPods(member)).map(({ object }) => nameOf(object)));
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
    const { namespace, reader, selector } = this;
    return [
      namespace === undefined ? '' : ` in the namespace ${namespace}`,
      reader ? '' : ' in the --state files',
      selector.text ? ` with the labels ${quote(selector.text)}` : '',
    ].join('');
  }

  /** Only pods are selected by the API server, because a selected pod's ReplicaSet or Job may have other labels. */
  #list(kind: Kind): Pages {
    if (!this.reader) return [objectsOf(this.manifests, kind, this.namespace)];
    return this.reader.pages(kind, this.namespace, kind === 'Pod' ? { labelSelector: this.selector.text } : {});
  }

  #isSelected(object: JsonObject): boolean {
    const { requirements } = this.selector;
    return requirements.length === 0 || matchesAll(requirements, labelsOf(object));
  }

  #missesPods({ kind, object }: Member): boolean {
    if (kind === 'Pod' || this.selector.requirements.length === 0) return false;
    return !this.#isSelected(asObject(at(object, readPod(kind, object)?.path.map(String) ?? [])));
  }

  #memberOf(kind: Kind, object: JsonObject): Member | undefined {
    const namespace = namespaceOf(object) ?? this.namespace;
    const itself = { kind, namespace, name: nameOf(object) };
    const isBetween = isIntermediate(kind, object);
    const controller = kind === 'Pod' || isBetween ? controllerOf(object) : undefined;
    let workload: Identity = itself;
    let isReplaced = false;
    // A mirror pod's controller is its Node.
    if (controller && controller.kind !== 'Node') {
      const owner = { kind: asText(controller.kind), namespace, name: asText(controller.name) };
      const key = describeIdentity(owner);
      workload = this.#owners.get(key) ?? owner;
      isReplaced = REPLACING.has(owner.kind) && !this.#jobsWithoutRetries.has(key);
    }
    if (kind === 'Job' && hasNoRetries(object)) this.#jobsWithoutRetries.add(describeIdentity(itself));
    if (isBetween) this.#owners.set(describeIdentity(itself), workload);
    if (isBetween || !this.#isSelected(object)) return undefined;
    return { kind, object, workload, isFinished: isFinished(kind, object), isReplaced };
  }
}
