import type { Logger } from 'pino';
import { nameOf } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import { ALLOWED, isClusterScoped, mutate, notJudged, validate, type Decision } from '../policy/decide.js';
import { clip } from '../text/quote.js';
import { contextFor, type ServerState } from './context.js';
import type { Metrics, Webhook } from './metrics.js';
import { Refusal, type OverLimit } from './refusal.js';
import { MOST_SHOWN, renderResponse } from './response.js';
import { nameIn, readReview, writeOf, writtenKind, type Review, type Write } from './review.js';

export interface Services extends ServerState {
  readonly metrics: Metrics;
  readonly log: Logger;
}

/** Logs a line for each finding that the user is shown. The object itself is never logged, as it may hold secrets. */
function logFindings({ request }: Review, { findings }: Decision, log: Logger): void {
  if (findings.length === 0) return;
  const about = {
    uid: request.uid,
    operation: request.operation,
    kind: request.kind.kind,
    namespace: request.namespace && clip(request.namespace),
    name: nameIn(request),
    user: request.userInfo?.username && clip(request.userInfo.username),
    dryRun: request.dryRun || undefined,
  };
  for (const action of ['deny', 'warn']) {
    for (const { rule, path, message, wouldDeny } of findings
      .filter((finding) => finding.action === action)
      .slice(0, MOST_SHOWN)) {
      log.info({ ...about, rule, action, wouldDeny, field: fieldOf(path) }, '%s', message);
    }
  }
}

/** Readies the view for a write, and throws if the server cannot judge yet. */
function prepare({ kind, object }: Write, { request }: Review, { source }: Services): void {
  const waitingFor = source.waitingFor();
  if (waitingFor.length > 0) throw new Refusal(503, `not ready: ${waitingFor.join('; ')}`);
  if (kind === 'RuntimeClass' && !request.dryRun) source.expectChange(nameOf(object));
}

/** Answers a parsed body, in JSON. */
export async function admit(webhook: Webhook, body: unknown, services: Services): Promise<string> {
  const started = performance.now();
  const review = readReview(body);
  const write = writeOf(review);
  if (write) prepare(write, review, services);
  const context = write && (await contextFor(write, services, webhook));
  const decision = write && context ? (webhook === 'mutate' ? mutate : validate)(write, context) : ALLOWED;
  const { metrics, log } = services;
  logFindings(review, decision, log);
  if (decision.notJudged) metrics.notJudged('budget');
  metrics.answered(webhook, write?.kind ?? 'other', decision, (performance.now() - started) / 1000);
  return renderResponse(review, decision, context?.imagesNotFound);
}

/**
 * Answers for a new pod or a workload whose body is past a limit. Under the failure policy Ignore, an HTTP error would
 * admit it without a word to anyone. Returns undefined for other requests, whose failure policies the server is not told.
 */
export function admitUnread(
  webhook: Webhook,
  { head, statusCode, message }: OverLimit,
  services: Services,
): string | undefined {
  const kind = head && writtenKind(head);
  if (!head || !kind || isClusterScoped(kind) || (kind === 'Pod' && head.request.operation === 'UPDATE'))
    return undefined;
  const { metrics, log } = services;
  const decision = notJudged(kind, services, message);
  logFindings(head, decision, log);
  metrics.notJudged(statusCode === 429 ? 'busy' : 'size');
  metrics.answered(webhook, kind, decision, 0);
  return renderResponse(head, decision);
}
