import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { imageFaults } from './image-faults.js';

export const imagePlatform: Rule<PodSubject> = {
  id: 'image-platform',
  defaultAction: 'warn',
  summary: 'An image of a pod or a PinnedImageSet has no variant for some or all of the nodes that would get it.',
  readsRegistry: true,
  check: (subject, context) => imageFaults('image', subject, context),
};
