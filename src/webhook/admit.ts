import type { Logger } from 'pino';
import { nameOf } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import { classNameOf } from '../kube/pod.js';
import type { Config } from '../policy/config.js';
import { ALLOWED, mutate, validate, type Decision } from '../policy/decide.js';
import type { ClusterView, ViewSource } from '../policy/view.js';
import { causeOf } from '../text/errors.js';
import { clip } from '../text/quote.js';
import type { Metrics, Webhook } from './metrics.js';
import { Refusal } from './refusal.js';
import { MOST_SHOWN, renderResponse } from './response.js';
import { readReview, requestOf, type Review } from './review.js';

export interface Services {
  readonly config: Config;
  /** What the API server does with a pod when our answer is an error. A pod that cannot be judged gets the same. */
  readonly failurePolicy: 'Ignore' | 'Fail';
  readonly source: ViewSource;
  readonly metrics: Metrics;
  readonly log: Logger;
}

/** A line for each finding, as many as a user is shown, and never the object. */
function logFindings({ request }: Review, { findings }: Decision, log: Logger): void {
  const about = {
    uid: request.uid,
    operation: request.operation,
    kind: request.kind.kind,
    namespace: request.namespace && clip(request.namespace),
    name: clip(nameOf(request.object ?? {}), 253),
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

/** From a parsed body to the answer's JSON. It waits only where a class must be read from the API server. */
export function admit(
  webhook: Webhook,
  body: unknown,
  { config, source, metrics, log }: Services,
): string | Promise<string> {
  const started = performance.now();
  const review = readReview(body);
  const request = requestOf(review);
  const answer = (decision: Decision): string => {
    if (decision.findings.length > 0) logFindings(review, decision, log);
    const response = renderResponse(review, decision);
    metrics.answered(webhook, request?.kind ?? 'other', decision, (performance.now() - started) / 1000);
    return response;
  };
  if (!request) return answer(ALLOWED);

  const waitingFor = source.waitingFor();
  if (waitingFor.length > 0) throw new Refusal(503, `not ready: ${waitingFor.join('; ')}`);
  const { kind, object, oldObject } = request;
  if (kind === 'RuntimeClass' && !review.request.dryRun) source.expectChange(nameOf(object));

  const judge = (view: ClusterView): string =>
    answer((webhook === 'mutate' ? mutate : validate)(request, { config, view }));
  const view = source.viewFor(kind === 'Pod' && oldObject ? undefined : classNameOf(kind, object));
  if (!(view instanceof Promise)) return judge(view);
  return view.then(judge, (error: unknown) => {
    throw new Refusal(503, `the pod's class is unknown: ${causeOf(error)}`);
  });
}
