import { listed } from '../../../text/quote.js';
import { missingAnnotations } from '../../subjects/pod-patch.js';
import { PARTS } from '../../placement/placement.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const podUnpatched: Rule<PodSubject> = {
  id: 'pod-unpatched',
  defaultAction: 'warn',
  summary: 'A pod reached validation without the patch that its class gives it.',
  *check(subject, { config, view }) {
    const { pod, passage, placement, authored } = subject;
    // What the webhook adds depends on the nodes, so without them nothing can be said to be missing.
    if (passage.unplaced === 'created' && view.nodes.size > 0 && !authored.record && placement.additions.length > 0) {
      const labels = placement.additions.map(({ part }) => PARTS[part]);
      const message = `the pod was created without the webhook's constraint on ${listed(labels)}, as happens while the webhook is down or before it is installed. If it is Pending or failing, delete it, so that a new pod is placed. A pod that runs needs nothing`;
      yield { path: ['spec', 'nodeSelector'], value: '', message };
    }
    if (passage.unplaced !== 'passed' || pod.isMirror) return;
    const lacking = subject.lacksClassPlacement()
      ? subject.advice.additions.map(({ part }) => PARTS[part])
      : Object.keys(missingAnnotations(subject, config));
    if (lacking.length === 0) return;
    yield {
      path: subject.handlerPath,
      value: lacking.join(),
      message: `the pod did not get ${listed(lacking, 2)}, so it may not start. If a later webhook sets the class, give runtimefit a webhook.name that sorts after it`,
    };
  },
};
