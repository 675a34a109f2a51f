import { PLACEMENT_ANNOTATION } from '../../../kube/names.js';
import { countNodes } from '../../../kube/node-group.js';
import { selectNodes } from '../../../kube/select.js';
import { counted } from '../../../text/quote.js';
import { restsOnImages } from '../../patch/record.js';
import { unplaced, usable, type Placement } from '../../placement/placement.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const placementStale: Rule<PodSubject> = {
  id: 'placement-stale',
  defaultAction: 'warn',
  summary: 'A Pending pod is held back by the placement that it got when it was created.',
  *check({ pod, needs, webhookNeeds, authored, current, placement, passage, budget }, { view }) {
    const isWaiting = passage.isInCluster && pod.isPending && pod.nodeName === undefined;
    if (!isWaiting || authored.scheduling === pod.scheduling) return;
    // Without the manifests that placed the pod, a fresh placement would look wider than the webhook would make it.
    if (restsOnImages(authored.record) && !webhookNeeds.images.some(({ source }) => source === 'image')) return;

    const count = (placed: Placement): number =>
      countNodes(usable(placed).filter(({ sample }) => needs.inabilities(sample).length === 0));
    const now = count(unplaced('no-evidence', current, selectNodes(view.nodes, current, budget)));
    const gained = count(placement) - now;
    // A pod that still has nodes is held back only if the scheduler has found no room on them.
    if (gained <= 0 || (now > 0 && !pod.isUnschedulable)) return;
    yield {
      path: ['metadata', 'annotations', PLACEMENT_ANNOTATION],
      value: 'stale',
      message: `the pod is Pending, and the placement that it got when it was created keeps it off ${counted(gained, 'node')} that can run it. Delete the pod: a new one is placed afresh`,
    };
  },
};
