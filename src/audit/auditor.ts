import { shapeOf } from '../gather/pod-shape.js';
import type { Stored } from '../gather/state.js';
import type { Member } from '../gather/workloads.js';
import { asName, asObject } from '../kube/json.js';
import { nameOf } from '../kube/object.js';
import { beforeBinding, classNameOf } from '../kube/pod.js';
import { decide, podSubjectOf, type Request } from '../policy/decide.js';
import { podPatch } from '../policy/patch/pod-patch.js';
import { changesPlacement } from '../policy/placement/place.js';
import type { Context } from '../policy/rule.js';
import { coverageOf } from '../report/coverage.js';
import { describeIdentity, type Report, type ReportedFinding } from '../report/report.js';
import { quote } from '../text/quote.js';

/** Members that the rules cannot tell apart, so that the first is judged for all. */
type Alike = [Member, ...Member[]];

/** Judges objects as they stream past, and keeps only what it will report. */
export class Auditor {
  readonly classesInUse = new Set<string>();
  readonly #findings = new Map<string, ReportedFinding>();
  /** The workloads whose patch has been worked out. */
  readonly #patched = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly report: Report,
    /** Puts the facts about these objects' images into the context. */
    private readonly readImages: (requests: readonly Request[]) => Promise<void>,
  ) {}

  /** Judges RuntimeClasses, PinnedImageSets and MachineConfigPools. */
  judgeStored(stored: readonly Stored[]): Promise<void> {
    return this.judgePage(
      stored.map(({ kind, object }) => ({
        kind,
        object,
        workload: { kind, namespace: undefined, name: nameOf(object) },
      })),
    );
  }

  /** The API server lists pods by name, so the pods of one workload arrive together. */
  async judgePage(members: readonly Member[]): Promise<void> {
    const groups = new Map<unknown, Alike>();
    for (const member of members) {
      const key = member.kind === 'Pod' && member.workload.kind !== 'Pod' ? this.#keyOf(member) : member;
      const group = groups.get(key);
      if (group) group.push(member);
      else groups.set(key, [member]);
    }
    await this.readImages([...groups.values()].map(([first]) => first));
    for (const group of groups.values()) this.#judge(group);
  }

  #keyOf({ workload, object }: Member): string {
    const nodeName = asName(asObject(object.spec).nodeName);
    const node = this.context.view.nodes.get(nodeName ?? '');
    const host = node ? [node.os, node.labels.get('kubernetes.io/arch'), node.build, node.handlers] : nodeName;
    return JSON.stringify([workload, host, asObject(object.status).phase, shapeOf(object, this.context.config)]);
  }

  #judge(group: Alike): void {
    const [member] = group;
    const { kind, object, workload } = member;
    const request = { kind, object, namespace: workload.namespace };
    const decision = decide(request, this.context);
    const coverage = coverageOf(request, this.context, decision);
    group.forEach(() => this.report.tally(coverage, workload));
    const isOwnedPod = kind === 'Pod' && workload.kind !== 'Pod';
    const seen = new Set<string>();
    for (const finding of decision.findings) {
      const key = JSON.stringify([workload, finding.rule, finding.value]);
      const reported = this.#findings.get(key) ?? this.report.add(finding, workload);
      this.#findings.set(key, reported);
      if (finding.action === 'deny') reported.action = 'deny';
      if (isOwnedPod && !seen.has(key)) (reported.pods ??= { count: 0, example: nameOf(object) }).count += group.length;
      seen.add(key);
    }
    const className = classNameOf(kind, object);
    if (className === undefined) return;
    if (this.context.view.classes.has(className)) this.#notePatch(member);
    else if (!this.classesInUse.has(className)) {
      const message = `the class ${quote(className)}, used by ${describeIdentity(workload)}, was not found, so its pods were not checked`;
      this.report.notes.push({ message });
    }
    this.classesInUse.add(className);
  }

  /** Where a workload's template cannot be read, as with a custom controller, one of its pods stands for the next. */
  #notePatch({ kind, object, workload }: Member): void {
    const key = describeIdentity(workload);
    if (this.#patched.has(key)) return;
    if (workload.kind !== 'Pod') this.#patched.add(key);
    const isOwnedPod = kind === 'Pod' && workload.kind !== 'Pod';
    const subject = podSubjectOf({ kind, object: isOwnedPod ? beforeBinding(object) : object }, this.context);
    const patch = subject && changesPlacement(subject.placement) ? podPatch(subject, this.context.config) : [];
    if (patch.length > 0) this.report.patches.push({ ...workload, patch });
  }
}
