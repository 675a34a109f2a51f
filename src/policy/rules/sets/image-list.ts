import { MOST_PINNED_IMAGES } from '../../../images/pinned.js';
import { isAbsent } from '../../../kube/json.js';
import { namedListFaults } from './named-list.js';
import { IMAGES_PATH, type SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const imageList: Rule<SetSubject> = {
  id: 'image-list',
  defaultAction: 'deny',
  summary: 'spec.pinnedImages is not 1 to 500 distinct entries of {name}.',
  exclusive: true,
  *check({ list }) {
    if (isAbsent(list) || (Array.isArray(list) && list.length === 0)) {
      const message =
        'has no entry, and a set needs one. Add "- name: <host>/<repository>@sha256:<digest>", or delete the set';
      yield { path: IMAGES_PATH, value: 'empty', message, refused: true };
    } else {
      yield* namedListFaults(list, IMAGES_PATH, 'image', MOST_PINNED_IMAGES);
    }
  },
};
