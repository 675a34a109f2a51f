// Traces each pod to the workload that it belongs to, while a cluster's objects stream past with owners first.
import { asList, asObject, asText, type JsonObject } from '../../kube/json.js';
import { isCustomWorkload, kindName, type Declared, type Kind } from '../../kube/kinds.js';
import { nameOf } from '../../kube/object.js';
import { controllerOf, isIntermediate, readPods } from '../../kube/pod.js';
import { hasEnded } from '../../kube/pod-state.js';
import { describeIdentity, type Identity } from '../../report/report.js';

/** A pod, or an object that may hold pod templates. */
export interface Member {
  readonly kind: Kind;
  readonly object: JsonObject;
  /** The object at the top of its chain of controllers, such as a pod's Deployment. Without one, it is the object itself. */
  readonly workload: Identity;
  /** It has ended, and will not run again. */
  readonly isFinished: boolean;
  /** It is a pod, and if it were deleted its controller would make another, which the scheduler places afresh. */
  readonly isReplaced: boolean;
}

/** A DaemonSet puts the next pod on the same node, and another controller may make none. */
const REPLACING = new Set(['ReplicaSet', 'ReplicationController', 'StatefulSet', 'Job', 'CloneSet']);

/** The kinds that name what they make after themselves, with one more part. */
const MAKERS = new Map([
  ['ReplicaSet', ['Deployment', 'Rollout']],
  ['ReplicationController', ['DeploymentConfig']],
  ['Job', ['CronJob', 'ScaledJob']],
]);

/** The kinds that run once, each with the conditions that say that it is over. */
const ENDINGS = new Map<Kind, readonly unknown[]>([
  ['Job', ['Complete', 'Failed']],
  ['JobSet', ['Completed', 'Failed']],
  ['PyTorchJob', ['Succeeded', 'Failed']],
  ['MPIJob', ['Succeeded', 'Failed']],
]);

/** A Job counts a deleted pod as a failure, and gives up once it has more failures than its backoffLimit. */
function hasNoRetries({ spec, status }: JsonObject): boolean {
  return Number(asObject(status).failed ?? 0) >= Number(asObject(spec).backoffLimit ?? 6);
}

function isFinished(kind: Kind, object: JsonObject): boolean {
  if (kind === 'Pod') return hasEnded(object);
  const endings = ENDINGS.get(kind);
  const { completionTime, conditions } = asObject(object.status);
  const isEnding = ({ type, status }: JsonObject): boolean => status === 'True' && endings?.includes(type) === true;
  return endings !== undefined && (completionTime !== undefined || asList(conditions).map(asObject).some(isEnding));
}

export class Owners {
  /** The workload of each object that was seen and is no pod. */
  readonly #workloads = new Map<string, Identity>();
  /** The custom workloads that have templates. What they make has copies of those, so it is not a workload itself. */
  readonly #withTemplates = new Set<string>();
  readonly #jobsWithoutRetries = new Set<string>();

  constructor(private readonly declared: Declared) {}

  /** Returns undefined for an object that stands between a workload and its pods, such as a Deployment's ReplicaSet. */
  add(kind: Kind, object: JsonObject, namespace: string | undefined): Member | undefined {
    const itself = { kind: kindName(kind), namespace, name: nameOf(object) };
    const controller = controllerOf(object);
    // A mirror pod's controller is its Node.
    const hasOwner = controller !== undefined && controller.kind !== 'Node';
    const owner = hasOwner ? { kind: asText(controller.kind), namespace, name: asText(controller.name) } : itself;
    const ownerKey = describeIdentity(owner);
    const member = { kind, object, workload: itself, isFinished: isFinished(kind, object), isReplaced: false };
    if (kind === 'Pod') {
      if (!hasOwner) return member;
      const isReplaced = REPLACING.has(owner.kind) && !this.#jobsWithoutRetries.has(ownerKey);
      return { ...member, workload: this.#workloadOf(owner, ownerKey), isReplaced };
    }
    const key = describeIdentity(itself);
    const isBetween = hasOwner && (isIntermediate(kind, object) || this.#withTemplates.has(ownerKey));
    this.#workloads.set(key, isBetween ? this.#workloadOf(owner, ownerKey) : itself);
    if (kind === 'Job' && hasNoRetries(object)) this.#jobsWithoutRetries.add(key);
    if (isCustomWorkload(kind) && readPods(kind, object, this.declared).length > 0) this.#withTemplates.add(key);
    return isBetween ? undefined : member;
  }

  /** An owner may not have been seen, because it is new, hidden or not in the files. Its name then shows its maker. */
  #workloadOf(owner: Identity, key: string): Identity {
    const seen = this.#workloads.get(key);
    if (seen) return seen;
    const name = owner.name.replace(/-[^-]*$/, '');
    const makers = (MAKERS.get(owner.kind) ?? []).map((kind) => describeIdentity({ ...owner, kind, name }));
    return makers.map((maker) => this.#workloads.get(maker)).find(Boolean) ?? owner;
  }
}
