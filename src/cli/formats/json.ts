import type { Report } from '../../report/report.js';

/** A value that does not apply is null, so that every entry has the same keys. */
export function asJson({ findings, patches, classes }: Report): string[] {
  const document = {
    findings: findings.map(({ rule, action, kind, namespace, name, field, message, file, line, pods }) => ({
      rule,
      action,
      kind,
      namespace: namespace ?? null,
      name,
      field,
      message,
      file: file ?? null,
      line: line ?? null,
      pods,
    })),
    patches: patches.map(({ kind, namespace, name, patch }) => ({ kind, namespace: namespace ?? null, name, patch })),
    classes,
  };
  return [JSON.stringify(document, undefined, 2)];
}
