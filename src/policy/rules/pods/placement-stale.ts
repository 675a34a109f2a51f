import { PLACEMENT_ANNOTATION } from '../../../kube/names.js';
import { countNodes, poolNames, type NodeGroup } from '../../../kube/node-group.js';
import { counted } from '../../../text/quote.js';
import { restsOnImages } from '../../patch/record.js';
import { select, usable, type Selection } from '../../placement/placement.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

export const placementStale: Rule<PodSubject> = {
  id: 'placement-stale',
  defaultAction: 'warn',
  summary: 'A Pending pod is held back by the placement that it got when it was created.',
  *check(subject, context) {
    const { pod, needs, webhookNeeds, authored, current, passage, budget } = subject;
    const isWaiting = passage.isInCluster && pod.isPending && pod.nodeName === undefined;
    if (!isWaiting || authored.additions.length + authored.exclusions.length === 0) return;
    // Without the manifests that placed the pod, a fresh placement would look wider than the webhook would make it.
    if (restsOnImages(authored.record) && !webhookNeeds.images.some(({ source }) => source === 'image')) return;

    const able = (selection: Selection): NodeGroup[] =>
      usable(selection).filter(({ sample }) => needs.inabilities(sample).length === 0);
    const [now, afresh] = [able(select(current, budget, context)), able(subject.afresh())];
    const [nodes, pools] = [countNodes(afresh) - countNodes(now), poolNames(afresh).length - poolNames(now).length];
    // A pod that still has nodes is held back only if the scheduler has found no room on them.
    if ((nodes <= 0 && pools <= 0) || (now.length > 0 && !pod.isUnschedulable)) return;
    const gained = nodes > 0 ? counted(nodes, 'node') : counted(pools, 'node pool');
    yield {
      path: ['metadata', 'annotations', PLACEMENT_ANNOTATION],
      value: 'stale',
      message: `the pod is Pending, and the placement that it got when it was created keeps it off ${gained} that can run it. Delete the pod: a new one is placed afresh`,
    };
  },
};
