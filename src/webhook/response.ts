// AdmissionReview out, in the version that was asked.
import { nameOf } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import type { Decision } from '../policy/decide.js';
import type { Finding } from '../policy/rule.js';
import { clip, quote } from '../text/quote.js';
import type { Review } from './review.js';

/** Of denials, and of warnings. The API server cuts warnings short once they pass 4,096 characters in all. */
export const MOST_SHOWN = 10;

interface Cause {
  readonly reason: 'FieldValueInvalid';
  readonly field: string;
  readonly message: string;
}

/** kubectl prints a 422's causes and nothing else, so each stands alone and names its rule. */
function causesOf(findings: readonly Finding[]): Cause[] {
  return findings.slice(0, MOST_SHOWN + 1).map(({ rule, path, message }, index) => {
    const more = findings.length - MOST_SHOWN;
    const text = index < MOST_SHOWN || more === 1 ? message : `and ${more} more; \`runtimefit check\` lists them all`;
    return { reason: 'FieldValueInvalid', field: fieldOf(path), message: `${text} (runtimefit/${rule})` };
  });
}

function lineOf({ field, message }: Cause): string {
  return `${field}: ${message}`;
}

function statusOf({ request }: Review, denials: readonly Finding[]): object {
  const { group, kind } = request.kind;
  const name = clip(nameOf(request.object ?? {}), 253);
  const causes = causesOf(denials);
  const message = `${kind} ${quote(name)} is invalid: ${causes.map(lineOf).join('; ')}`;
  return { status: 'Failure', code: 422, reason: 'Invalid', message, details: { group, kind, name, causes } };
}

/** The API server puts the webhook's name before each key. */
function auditAnnotationsOf(findings: readonly Finding[]): Record<string, string | undefined> {
  const rulesOf = (test: (finding: Finding) => boolean): string | undefined =>
    [...new Set(findings.filter(test).map(({ rule }) => rule))].join() || undefined;
  return {
    denied: rulesOf(({ action }) => action === 'deny'),
    warned: rulesOf(({ action }) => action === 'warn'),
    'would-deny': rulesOf(({ wouldDeny }) => wouldDeny === true),
  };
}

function responseOf(review: Review, { allowed, findings }: Decision): object {
  const { uid } = review.request;
  if (findings.length === 0) return { uid, allowed };
  const warnings = findings.filter(({ action }) => action === 'warn');
  const denials = findings.filter(({ action }) => action === 'deny');
  return {
    uid,
    allowed,
    warnings: warnings.length > 0 ? causesOf(warnings).map(lineOf) : undefined,
    status: allowed ? undefined : statusOf(review, denials),
    auditAnnotations: auditAnnotationsOf(findings),
  };
}

/** The version is one of two that we know, and base64 needs no escaping, which would cost more than the patch did. */
export function renderResponse(review: Review, decision: Decision): string {
  const fields = JSON.stringify(responseOf(review, decision)).slice(1, -1);
  const patch = decision.patch.length > 0 ? Buffer.from(JSON.stringify(decision.patch)).toString('base64') : '';
  const patching = patch && `,"patchType":"JSONPatch","patch":"${patch}"`;
  return `{"apiVersion":"${review.apiVersion}","kind":"AdmissionReview","response":{${fields}${patching}}}`;
}
