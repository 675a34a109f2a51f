import { BUILD_LABEL } from '../../../kube/names.js';
import { listed } from '../../../text/quote.js';
import { missingAnnotations } from '../../patch/pod-patch.js';
import { addedSelector } from '../../placement/place.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Rule } from '../../rule.js';

export const podUnpatched: Rule<PodSubject> = {
  id: 'pod-unpatched',
  defaultAction: 'warn',
  summary: 'A pod reached validation without its patch.',
  *check(subject, { config }) {
    if (subject.stage !== 'validating' || subject.pod.kind !== 'Pod' || config.mode === 'audit') return;
    const { placement } = subject;
    const placing = [...Object.keys(addedSelector(placement)), ...(placement.excludes ? [BUILD_LABEL] : [])];
    const lacking = placing.length > 0 ? placing : Object.keys(missingAnnotations(subject, config));
    if (lacking.length === 0) return;
    yield {
      path: subject.handlerPath,
      value: lacking.join(),
      message: `the pod did not get ${listed(lacking, 2)}, so it may not start. If a later webhook sets the class, give runtimefit a webhook.name that sorts after it`,
    };
  },
};
