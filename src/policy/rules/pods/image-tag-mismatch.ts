import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { imageFaults } from './image-faults.js';

export const imageTagMismatch: Rule<PodSubject> = {
  id: 'image-tag-mismatch',
  defaultAction: 'warn',
  summary: "An image's tag names a Windows release that the pod's class or nodes cannot run.",
  check: (subject, context) => imageFaults('tag', subject, context),
};
