import { asObject, asText, type JsonObject } from '../kube/json.js';
import { nameOf, namespaceOf, type Kind } from '../kube/object.js';
import { beforeBinding, classNameOf, controllerOf, isIntermediate } from '../kube/pod.js';
import { decide, podSubjectOf } from '../policy/decide.js';
import { podPatch } from '../policy/patch/pod-patch.js';
import { changesPlacement } from '../policy/placement/place.js';
import type { Context } from '../policy/rule.js';
import { quote } from '../text/quote.js';
import { describeIdentity, type Identity, type Report, type ReportedFinding } from '../report/report.js';

function isOver(kind: Kind, object: JsonObject): boolean {
  const { phase, completionTime } = asObject(object.status);
  return kind === 'Pod' ? phase === 'Succeeded' || phase === 'Failed' : completionTime !== undefined;
}

/** Judges objects as they stream past, owners before what they own, and keeps only what it will report. */
export class Auditor {
  /** The owners of ReplicaSets and Jobs. */
  readonly #owners = new Map<string, Identity>();
  readonly #findings = new Map<string, ReportedFinding>();
  /** Workloads whose placement has been looked at. */
  readonly #placed = new Set<string>();
  readonly #unknownClasses = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly report: Report,
  ) {}

  /** Those worth judging. A ReplicaSet or Job with an owner is not: its pods speak for it. */
  select(kind: Kind, objects: readonly JsonObject[]): JsonObject[] {
    return objects.filter((object) => {
      if (!isIntermediate(kind, object)) return !isOver(kind, object);
      const identity = { kind, namespace: namespaceOf(object), name: nameOf(object) };
      this.#owners.set(describeIdentity(identity), this.#workloadOf(kind, object));
      return false;
    });
  }

  judge(kind: Kind, object: JsonObject): void {
    this.report.objects++;
    const workload = this.#workloadOf(kind, object);
    const isOwnedPod = kind === 'Pod' && workload.kind !== 'Pod';
    const seen = new Set<string>();
    for (const finding of decide({ kind, object }, this.context).findings) {
      const key = JSON.stringify([workload, finding.rule, finding.value]);
      const reported = this.#findings.get(key) ?? this.report.add(finding, workload);
      this.#findings.set(key, reported);
      if (finding.action === 'deny') reported.action = 'deny';
      if (isOwnedPod && !seen.has(key)) (reported.pods ??= { count: 0, example: nameOf(object) }).count++;
      seen.add(key);
    }
    const className = classNameOf(kind, object);
    if (className === undefined) return;
    if (this.context.view.classes.has(className)) this.#place(workload, kind, object, isOwnedPod);
    else if (!this.#unknownClasses.has(className)) {
      this.#unknownClasses.add(className);
      const message = `the class ${quote(className)}, used by ${describeIdentity(workload)}, was not found, so its pods were not checked`;
      this.report.notes.push({ message });
    }
  }

  /** Where we cannot read a workload's template, as with a custom controller, one of its pods stands for the next. */
  #place(workload: Identity, kind: Kind, object: JsonObject, isOwnedPod: boolean): void {
    const key = describeIdentity(workload);
    if (this.#placed.has(key)) return;
    if (workload.kind !== 'Pod') this.#placed.add(key);
    const subject = podSubjectOf({ kind, object: isOwnedPod ? beforeBinding(object) : object }, this.context);
    const patch = subject && changesPlacement(subject.placement) ? podPatch(subject, this.context.config) : [];
    if (patch.length > 0) this.report.patches.push({ ...workload, patch });
  }

  #workloadOf(kind: Kind, object: JsonObject): Identity {
    const namespace = namespaceOf(object);
    const controller = kind === 'Pod' || isIntermediate(kind, object) ? controllerOf(object) : undefined;
    if (!controller || controller.kind === 'Node') return { kind, namespace, name: nameOf(object) };
    const owner = { kind: asText(controller.kind), namespace, name: asText(controller.name) };
    return this.#owners.get(describeIdentity(owner)) ?? owner;
  }
}
