import type { Kind } from '../kube/object.js';
import type { Operation } from './patch/operations.js';
import type { Context, Finding } from './rule.js';

export interface Decision {
  readonly allowed: boolean;
  readonly findings: readonly Finding[];
  /** An RFC 6902 patch. For a workload it is the patch that each of its pods gets; the workload is never changed. */
  readonly patch: readonly Operation[];
  /** The object was too costly to judge, and its one finding says so. */
  readonly notJudged?: true;
}

export const ALLOWED: Decision = { allowed: true, findings: [], patch: [] };

export function asWarning(finding: Finding): Finding {
  return { ...finding, action: 'warn' };
}

/** Under `mode: audit` it denies nothing, and marks the findings that it would have denied for. */
export function decision(
  findings: readonly Finding[],
  { config }: Pick<Context, 'config'>,
  patch: readonly Operation[] = [],
): Decision {
  const allowed = findings.every(({ action }) => action !== 'deny');
  if (allowed || config.mode === 'enforce') return { allowed, findings, patch };
  const lenient = (finding: Finding): Finding =>
    finding.action === 'deny' ? { ...asWarning(finding), wouldDeny: true } : finding;
  return { allowed: true, findings: findings.map(lenient), patch };
}

/**
 * The answer for a pod or workload that is too costly to judge. It is not a rule, so no configuration or annotation
 * turns it off. Under the failure policy `Fail` it refuses a pod, or a costly pod would be a way around every denial.
 */
export function notJudged(
  kind: Kind | undefined,
  context: Pick<Context, 'config' | 'failurePolicy'>,
  why: string,
): Decision {
  const isRefused = kind === 'Pod' && context.failurePolicy === 'Fail';
  const harm = isRefused
    ? 'the failure policy Fail refuses such a pod'
    : 'the pod may land on a node that cannot run it';
  const message = `was not judged, because ${why}, and ${harm}. Make the pod smaller`;
  const finding: Finding = {
    rule: 'not-judged',
    action: isRefused ? 'deny' : 'warn',
    path: ['spec'],
    value: why,
    message,
    refused: false,
  };
  return { ...decision([finding], context), notJudged: true };
}
