import { readPod } from '../../../kube/pod.js';
import type { Rule } from '../../rule.js';
import type { UnreadWorkload } from '../../subjects/unread.js';
import { classMissing } from '../pods/class-missing.js';

export const workloadUnread: Rule<UnreadWorkload> = {
  id: 'workload-unread',
  defaultAction: 'warn',
  summary: 'An object makes pods that check did not judge.',
  *check({ parts }) {
    for (const { path, reason, explanation, cause = explanation } of parts) {
      yield { path, value: reason, cause, message: `its pods were not judged, because ${explanation}` };
    }
  },
};

/** The operator or the chart may never give the field to a pod, so the finding is only a warning. */
export const unreadClassMissing: Rule<UnreadWorkload> = {
  ...classMissing,
  *check({ classes }, context, earlier) {
    for (const { path, name } of classes) {
      const pod = readPod('Pod', { spec: { runtimeClassName: name } });
      if (!pod || context.view.classes.has(name)) continue;
      for (const fault of classMissing.check(pod, context, earlier)) {
        yield { ...fault, path, uncertain: true, edits: undefined };
      }
    }
  },
};
