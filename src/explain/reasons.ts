// Each claim about a pod, and why it was kept or dropped, in words.
import { BUILD_ANNOTATION, ISOLATION_ANNOTATION } from '../kube/names.js';
import type { Evidence } from '../policy/needs/inability.js';
import { isOfClass, type Part } from '../policy/placement/claims.js';
import { isKept, type Exclusion, type Placement, type Reason, type Verdict } from '../policy/placement/placement.js';
import { valuesOf } from '../policy/placement/write.js';
import type { Context } from '../policy/rule.js';
import { describeSource } from '../windows/target.js';

export interface ClaimRow {
  readonly part: Part | 'handler';
  /** The evidence, as the placement annotation names it. The nodes' reports of their handlers are `nodes`. */
  readonly source: Evidence | 'nodes';
  /** The values of the node's label that it admits or, for a handler, the handler. */
  readonly admits: readonly string[];
  readonly kept: boolean;
  readonly reason: Reason | Exclusion['reason'];
  /** The reason as a sentence. */
  readonly why: string;
}

const REASONS: Readonly<Record<Reason, string>> = {
  narrows: 'The pod needs a constraint for it.',
  met: 'The pod reaches no other node, so nothing is added for it.',
  'ruled-out': "The pod's own constraints or its other images rule that out.",
  overruled: 'Stronger evidence says otherwise.',
  chosen: 'The pod or its class already chooses builds, and that choice stays.',
  'strands-images': 'It would take away every node that can run the images.',
  'no-witness': 'It would leave the pod no node or node pool that it reaches and that can run it.',
  'may-be-guest': `Nodes can run that build only under Hyper-V, which the class neither claims nor rules out. ${ISOLATION_ANNOTATION} on the class would say.`,
};

const OF_HANDLERS: Readonly<Record<Exclusion['reason'], string>> = {
  narrows: 'It keeps the pod off nodes that lack the handler.',
  met: 'No node that the pod reaches lacks the handler, so nothing is added for it.',
  tied: 'The pod has a gate, a claim or a required pod affinity, which may need one of the nodes that lack the handler.',
  'no-witness': 'No node that reports the handler would take the pod at present.',
  'no-label': 'The nodes that lack the handler are under ten minutes old, or no label can exclude them.',
};

function whyOf({ claim, reason }: Verdict): string {
  if (reason !== 'no-witness' || claim.witness !== 'present') return REASONS[reason];
  const declare = isOfClass(claim) ? ` ${BUILD_ANNOTATION} on the class would declare it.` : '';
  return `It is only a hint, and no node or node pool that suits it would take the pod at present.${declare}`;
}

export function claimRows({ verdicts, exclusion }: Placement, handler: string, context: Context): ClaimRow[] {
  const rows = verdicts.map((verdict): ClaimRow => {
    const { part, source, admits } = verdict.claim;
    const values = valuesOf(part, context).filter(admits);
    return { part, source, admits: values, kept: isKept(verdict), reason: verdict.reason, why: whyOf(verdict) };
  });
  if (!exclusion) return rows;
  const { reason } = exclusion;
  return [
    ...rows,
    { part: 'handler', source: 'nodes', admits: [handler], kept: isKept(exclusion), reason, why: OF_HANDLERS[reason] },
  ];
}

/** Words that complete "by …". */
export function describeEvidence(source: ClaimRow['source']): string {
  if (source === 'nodes') return "the nodes' reports";
  if (source === 'image') return 'the manifests';
  if (source === 'tag') return 'a tag';
  if (source === 'label') return "the pod's label";
  return source === 'spec.os' ? source : describeSource({ source });
}
