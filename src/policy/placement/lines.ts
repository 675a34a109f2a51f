// A placement as lines of YAML, for a user who has to add it by hand.
import { REQUIRED, type Scheduling } from '../../kube/scheduling.js';
import { flowYaml } from '../../text/flow-yaml.js';
import { addedExpressions, addedSelector, type Expression, type Placement } from './placement.js';

/** A pod that has a node affinity already needs the requirements in each of its terms. */
export function affinityLines(matchExpressions: readonly Expression[], { terms }: Scheduling): string {
  if (terms) return `matchExpressions: ${flowYaml(matchExpressions)} to each term`;
  return `affinity: ${flowYaml({ nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } })}`;
}

/** Words that complete "Add …". `own` is the scheduling that the pod has without the placement. */
export function placementLines(placement: Placement, own: Scheduling): string {
  const selector = addedSelector(placement);
  const expressions = addedExpressions(placement);
  return [
    ...(Object.keys(selector).length > 0 ? [`nodeSelector: ${flowYaml(selector)}`] : []),
    ...(expressions.length > 0 ? [affinityLines(expressions, own)] : []),
  ].join(' and ');
}
