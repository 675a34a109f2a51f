import type { Path } from '../../../kube/path.js';
import { readPod } from '../../../kube/pod.js';
import type { Rule } from '../../rule.js';
import { classMissing } from '../pods/class-missing.js';

/** A part of an object that makes pods which were not read. */
export interface UnreadPart {
  readonly path: Path;
  /** The sort of reason. A baseline accepts the finding for this sort only. */
  readonly reason: string;
  /** Why the pods were not read, and how to get them read. */
  readonly explanation: string;
  /** Parts with the same cause have the same fix. By default, they are those with the same explanation. */
  readonly cause?: string | undefined;
}

/** An object that makes pods which no other rule has seen. */
export interface UnreadWorkload {
  readonly parts: readonly UnreadPart[];
  /** The RuntimeClasses that those parts name. */
  readonly classes: readonly { readonly path: Path; readonly name: string }[];
}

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
