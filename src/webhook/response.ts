// Writes the answer to an AdmissionReview, in the version of the request.
import { fieldOf } from '../kube/path.js';
import type { Decision } from '../policy/decide.js';
import type { Finding } from '../policy/rule.js';
import { listed, quote } from '../text/quote.js';
import { nameIn, type Review } from './review.js';

/** The most denials shown, and the most warnings. The API server shortens warnings that pass 4,096 characters in all. */
export const MOST_SHOWN = 10;

interface Cause {
  readonly reason: 'FieldValueInvalid';
  readonly field: string;
  readonly message: string;
}

/** kubectl prints the causes of a 422 and nothing else, so each cause is a whole message and names its rule. */
function causesOf(findings: readonly Finding[]): Cause[] {
  return findings.slice(0, MOST_SHOWN + 1).map(({ rule, path, message }, index) => {
    const more = findings.length - MOST_SHOWN;
    const text = index < MOST_SHOWN || more === 1 ? message : `and ${more} more; \`runtimefit check\` lists them all`;
    return { reason: 'FieldValueInvalid', field: fieldOf(path), message: `${text} (runtimefit/${rule})` };
  });
}

function lineOf({ field, message }: Cause): string {
  return field === '' ? message : `${field}: ${message}`;
}

function statusOf({ request }: Review, denials: readonly Finding[]): object {
  const { group, kind } = request.kind;
  const name = nameIn(request);
  const causes = causesOf(denials);
  const message = `${kind} ${quote(name)} is invalid: ${causes.map(lineOf).join('; ')}`;
  return { status: 'Failure', code: 422, reason: 'Invalid', message, details: { group, kind, name, causes } };
}

/** Annotations for the API server's audit log. The API server puts the webhook entry's name before each key. */
function auditAnnotationsOf(
  findings: readonly Finding[],
  unreadImages: readonly string[],
): Record<string, string | undefined> {
  const rulesOf = (test: (finding: Finding) => boolean): string | undefined =>
    [...new Set(findings.filter(test).map(({ rule }) => rule))].join() || undefined;
  return {
    denied: rulesOf(({ action }) => action === 'deny'),
    warned: rulesOf(({ action }) => action === 'warn'),
    'would-deny': rulesOf(({ wouldDeny }) => wouldDeny === true),
    'images-not-read': unreadImages.length > 0 ? listed(unreadImages) : undefined,
  };
}

function explanationOf(review: Review, { allowed, findings }: Decision, unreadImages: readonly string[]): object {
  const warnings = findings.filter(({ action }) => action === 'warn');
  const denials = findings.filter(({ action }) => action === 'deny');
  return {
    warnings: warnings.length > 0 ? causesOf(warnings).map(lineOf) : undefined,
    status: allowed ? undefined : statusOf(review, denials),
    auditAnnotations: auditAnnotationsOf(findings, unreadImages),
  };
}

/** `btoa` takes only Latin-1 and needs no Buffer. A patch is nearly always ASCII. */
function base64(text: string): string {
  return Buffer.byteLength(text) === text.length ? btoa(text) : Buffer.from(text).toString('base64');
}

/** Returns JSON. The version is one of two constants and base64 needs no escapes, so neither is scanned for them. */
export function renderResponse(review: Review, decision: Decision, unreadImages: readonly string[] = []): string {
  const { allowed, findings, patch } = decision;
  let fields = `"uid":${JSON.stringify(review.request.uid)},"allowed":${String(allowed)}`;
  if (patch.length > 0) fields += `,"patchType":"JSONPatch","patch":"${base64(JSON.stringify(patch))}"`;
  if (findings.length + unreadImages.length > 0)
    fields += `,${JSON.stringify(explanationOf(review, decision, unreadImages)).slice(1, -1)}`;
  return `{"apiVersion":"${review.apiVersion}","kind":"AdmissionReview","response":{${fields}}}`;
}
