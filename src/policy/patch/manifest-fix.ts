// What to add to a manifest, in words for a message and as edits. Both are made from the same data.
import type { Edit } from '../../kube/edit.js';
import { isObject, type JsonObject } from '../../kube/json.js';
import type { Pod } from '../../kube/pod.js';
import { REQUIRED } from '../../kube/scheduling.js';
import { flowYaml } from '../../text/flow-yaml.js';
import { addedExpressions, addedSelector, type Expression, type Placement } from '../placement/placement.js';
import { addEntries, addTolerations, termsPatch, type Operation } from './operations.js';
import { addToTerms, termsOf } from './terms.js';

export interface ManifestFix {
  /** Words that complete "Add …". */
  readonly lines: string;
  readonly edits: readonly Edit[] | undefined;
}

function fixOf(lines: string, operations: readonly Operation[]): ManifestFix {
  return { lines, edits: operations.map(({ path, value }) => ({ op: 'add', path, value })) };
}

export function selectorFix({ spec }: Pod, selector: Readonly<Record<string, string>>): ManifestFix {
  const operations = addEntries('/spec/nodeSelector', isObject(spec.nodeSelector), selector);
  return fixOf(`nodeSelector: ${flowYaml(selector)}`, operations);
}

/** A pod that has a node affinity already needs the requirements in each of its terms. */
export function affinityFix({ spec }: Pod, matchExpressions: readonly Expression[]): ManifestFix {
  const terms = termsOf(spec);
  const lines = terms
    ? `matchExpressions: ${flowYaml(matchExpressions)} to each term`
    : `affinity: ${flowYaml({ nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } })}`;
  return fixOf(lines, termsPatch(spec, addToTerms(terms, matchExpressions)));
}

export function tolerationsFix({ spec }: Pod, tolerations: readonly JsonObject[]): ManifestFix {
  return fixOf(`tolerations: ${flowYaml(tolerations)}`, addTolerations(tolerations, Array.isArray(spec.tolerations)));
}

/** One fix for several parts of a placement. A tag is a guess, so a placement that rests on one has no edits. */
export function joinFixes(fixes: readonly ManifestFix[], { additions }: Placement): ManifestFix {
  return {
    lines: fixes.map(({ lines }) => lines).join(' and '),
    edits: additions.some(({ source }) => source === 'tag') ? undefined : fixes.flatMap(({ edits }) => edits ?? []),
  };
}

export function placementFix(pod: Pod, placement: Placement): ManifestFix {
  const [selector, expressions] = [addedSelector(placement), addedExpressions(placement)];
  const fixes = [
    ...(Object.keys(selector).length > 0 ? [selectorFix(pod, selector)] : []),
    ...(expressions.length > 0 ? [affinityFix(pod, expressions)] : []),
  ];
  return joinFixes(fixes, placement);
}
