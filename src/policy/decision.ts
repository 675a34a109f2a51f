import type { JsonObject } from '../kube/json.js';
import type { Kind } from '../kube/object.js';
import type { Path } from '../kube/path.js';
import { withoutAllowed } from './allow.js';
import type { Operation } from './patch/operations.js';
import type { Context, Finding } from './rule.js';

export interface Decision {
  readonly allowed: boolean;
  readonly findings: readonly Finding[];
  /** An RFC 6902 patch. For a workload it is the patch that each of its pods gets; the workload is never changed. */
  readonly patch: readonly Operation[];
  /** For an object with several pod templates, the patch for the pods of each. `patch` is then the first of them. */
  readonly patches?: readonly { readonly path: Path; readonly patch: readonly Operation[] }[];
  /** The object was too costly to judge, and its one finding says so. */
  readonly notJudged?: true;
}

export const ALLOWED: Decision = { allowed: true, findings: [], patch: [] };

interface Terms {
  /** A denial that does not pass this test is only a warning. */
  readonly mayDeny?: (finding: Finding) => boolean;
  readonly patch?: readonly Operation[];
}

/**
 * Every finding passes through here once. It drops the warnings that one of the holders allows. Under `mode: audit` it
 * denies nothing, and marks the findings that it would have denied for.
 */
export function conclude(
  found: readonly Finding[],
  holders: readonly (JsonObject | undefined)[],
  { config }: Pick<Context, 'config'>,
  { mayDeny = () => true, patch = [] }: Terms = {},
): Decision {
  const findings = withoutAllowed(found, holders).map((finding): Finding => {
    if (finding.action === 'warn') return finding;
    if (!mayDeny(finding)) return { ...finding, action: 'warn' };
    return config.mode === 'audit' ? { ...finding, action: 'warn', wouldDeny: true } : finding;
  });
  return { allowed: findings.every(({ action }) => action !== 'deny'), findings, patch };
}

/** One decision for several parts of an object. */
export function joined(decisions: readonly Decision[]): Decision {
  return {
    allowed: decisions.every(({ allowed }) => allowed),
    findings: decisions.flatMap(({ findings }) => findings),
    patch: decisions.find(({ patch }) => patch.length > 0)?.patch ?? [],
    ...(decisions.some((decision) => decision.notJudged) && { notJudged: true }),
  };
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
  return { ...conclude([finding], [], context), notJudged: true };
}
