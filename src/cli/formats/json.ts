import type { Report } from '../../report/report.js';
import { total } from '../../report/summary.js';

/** A namespace, file or line that does not apply is null, so that every entry has those keys. */
export function asJson(report: Report): string[] {
  const { findings, patches, classes, notJudged } = report;
  const document = {
    findings: findings.map(
      ({ rule, action, kind, namespace, name, field, message, file, line, overlay, release, pods, edits }) => ({
        rule,
        action,
        kind,
        namespace: namespace ?? null,
        name,
        field,
        message,
        file: file ?? null,
        line: line ?? null,
        overlay,
        release,
        pods,
        edits,
      }),
    ),
    patches: patches.map(({ kind, namespace, name, patch }) => ({ kind, namespace: namespace ?? null, name, patch })),
    classes,
    notJudged: notJudged.map(({ reason, kind, namespace, name, file, line }) => ({
      reason,
      kind,
      namespace: namespace ?? null,
      name,
      file: file ?? null,
      line: line ?? null,
    })),
    summary: {
      judged: report.objects,
      notJudged: total(notJudged.map(({ count }) => count)),
      skipped: total(report.skipped.values()),
      skippedKinds: Object.fromEntries(report.skippedKinds),
      skippedFiles: report.skippedFiles,
      baselined: report.baselined,
      errors: report.errors.length,
    },
  };
  return [JSON.stringify(document, undefined, 2)];
}
