import { listed } from '../../../text/quote.js';
import { missingAnnotations } from '../../subjects/pod-patch.js';
import { PARTS } from '../../placement/placement.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const podUnpatched: Rule<PodSubject> = {
  id: 'pod-unpatched',
  defaultAction: 'warn',
  summary: 'A pod reached validation without the patch that its class gives it.',
  *check(subject, { config }) {
    if (subject.stage !== 'validating' || subject.pod.kind !== 'Pod' || config.mode === 'audit') return;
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
