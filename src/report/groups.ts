import type { ReportedFinding } from './report.js';

export type Group = readonly [ReportedFinding, ...ReportedFinding[]];

/** Puts together the findings of one rule and action that share a cause, each group at the place of its first. */
export function groupByCause(findings: readonly ReportedFinding[]): Group[] {
  const groups = new Map<unknown, [ReportedFinding, ...ReportedFinding[]]>();
  for (const finding of findings) {
    const { rule, action, overlay, release, file, line, message } = finding;
    // A fault in a base appears once for each overlay that uses the base, and one in a value once for each workload.
    const cause =
      finding.cause ?? ((overlay ?? release) === undefined ? undefined : JSON.stringify([file, line, message]));
    const key = cause === undefined ? finding : `${rule} ${action} ${cause}`;
    const group = groups.get(key);
    if (group) group.push(finding);
    else groups.set(key, [finding]);
  }
  return [...groups.values()];
}
