// Gathers the findings of a workload's template and pods, so that each is reported once.
import type { Member } from '../gather/cluster/workloads.js';
import { at, type JsonObject } from '../kube/json.js';
import { ALLOW_ANNOTATION } from '../kube/names.js';
import { nameOf } from '../kube/object.js';
import type { Finding } from '../policy/rule.js';
import { describeIdentity, type Report, type ReportedFinding } from '../report/report.js';

/** Members that the rules cannot tell apart, so that the first is judged for all. */
export type Alike = readonly [Member, ...Member[]];

export function isOwnedPod({ kind, workload }: Member): boolean {
  return kind === 'Pod' && workload.kind !== 'Pod';
}

export class WorkloadFindings {
  readonly #reported = new Map<string, ReportedFinding>();
  /** The workloads that have the allow annotation. Their pods do not inherit it, but it is meant for them too. */
  readonly #allowing = new Map<string, JsonObject>();

  constructor(private readonly report: Report) {}

  noteTemplate({ object, workload }: Member): void {
    const allowed = at(object, ['metadata', 'annotations', ALLOW_ANNOTATION]);
    if (allowed === undefined) return;
    this.#allowing.set(describeIdentity(workload), { metadata: { annotations: { [ALLOW_ANNOTATION]: allowed } } });
  }

  ownerOf({ workload }: Member): JsonObject | undefined {
    return this.#allowing.get(describeIdentity(workload));
  }

  /** With `isNamed`, the findings list every pod, and not only a count and an example. */
  add(findings: readonly Finding[], group: readonly Member[], isNamed: boolean): void {
    const [first] = group;
    if (!first || findings.length === 0) return;
    const workload = describeIdentity(first.workload);
    const counted = new Set<ReportedFinding>();
    for (const finding of findings) {
      const key = JSON.stringify([workload, finding.rule, finding.value]);
      const reported = this.#reported.get(key) ?? this.report.add(finding, first.workload);
      this.#reported.set(key, reported);
      if (finding.action === 'deny') reported.action = 'deny';
      if (!isOwnedPod(first) || counted.has(reported)) continue;
      counted.add(reported);
      const pods = (reported.pods ??= { count: 0, example: nameOf(first.object), ...(isNamed && { names: [] }) });
      pods.count += group.length;
      for (const { object } of group) pods.names?.push(nameOf(object));
    }
  }
}
