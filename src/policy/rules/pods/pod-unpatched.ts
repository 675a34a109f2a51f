import { hasItsNode } from '../../../kube/pod.js';
import { listed } from '../../../text/quote.js';
import { placementFix } from '../../patch/manifest-fix.js';
import { PARTS } from '../../placement/claims.js';
import type { Placement } from '../../placement/placement.js';
import type { Context, Fault, Finding, Rule } from '../../rule.js';
import { missingAnnotations } from '../../subjects/pod-patch.js';
import type { PodSubject } from '../../subjects/pod.js';

const SELECTOR_PATH = ['spec', 'nodeSelector'];

function labelsOf({ additions }: Placement): string[] {
  return additions.map(({ part }) => PARTS[part]);
}

function* pastMutation(subject: PodSubject, context: Context): Generator<Fault> {
  const lacking = subject.lacksClassPlacement()
    ? labelsOf(subject.advice)
    : Object.keys(missingAnnotations(subject, context));
  if (lacking.length === 0) return;
  yield {
    path: subject.handlerPath,
    value: lacking.join(),
    message: `the pod did not get ${listed(lacking, 2)}, so it may not start. If a later webhook sets the class, give runtimefit a webhook.name that sorts after it`,
  };
}

function* createdWithout({ placement, authored }: PodSubject, { view }: Context): Generator<Fault> {
  // What the webhook adds depends on the nodes, so without them nothing can be said to be missing.
  if (view.nodes.size === 0 || authored.record || placement.additions.length === 0) return;
  yield {
    path: SELECTOR_PATH,
    value: '',
    message: `the pod was created without the webhook's constraint on ${listed(labelsOf(placement))}, as happens while the webhook is down or before it is installed. If it is Pending or failing, delete it, so that a new pod is placed. A pod that runs needs nothing`,
  };
}

function* withoutWebhook(subject: PodSubject, earlier: readonly Finding[]): Generator<Fault> {
  const { pod, runtimeClass, advice } = subject;
  // `daemonset-unselected` speaks for a DaemonSet with a class.
  if (advice.additions.length === 0 || (subject.isDaemonSet ? runtimeClass : hasItsNode(pod))) return;
  const { lines, edits } = placementFix(pod, subject.adviceForManifest());
  if (earlier.some(({ message }) => message.endsWith(lines))) return;
  const message = `no webhook places the pod, so nothing keeps it off nodes that cannot run it. Add ${lines}`;
  yield {
    path: SELECTOR_PATH,
    value: labelsOf(advice).join(),
    message,
    cause: message,
    edits,
    uncertain: subject.needs.isStale,
  };
}

export const podUnpatched: Rule<PodSubject> = {
  id: 'pod-unpatched',
  defaultAction: 'warn',
  summary: 'A pod lacks the placement that it needs, because the webhook did not add it or because there is none.',
  check(subject, context, earlier) {
    const { unplaced } = subject.passage;
    if (unplaced === 'passed') return pastMutation(subject, context);
    if (unplaced === 'created') return createdWithout(subject, context);
    return unplaced ? withoutWebhook(subject, earlier) : [];
  },
};
