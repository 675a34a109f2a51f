// Why the scheduler would not put a pod on a node.
import type { Node } from './node.js';
import { isInAffinity, lackingResource, mayHaveLabel, untolerated, type Scheduling } from './scheduling.js';
import { describeTaint, type Taint } from './taint.js';

export type Misfit =
  | { readonly type: 'label'; readonly key: string; readonly value: string }
  | { readonly type: 'affinity' }
  | { readonly type: 'taint'; readonly taint: Taint }
  | { readonly type: 'resource'; readonly name: string }
  | { readonly type: 'unavailable' };

/** A nodeSelector may have thousands of keys, and nobody reads more than a few. */
const MOST_LABELS = 4;

/** The list is empty if the scheduler may put the pod on the node at present. */
export function whyNotFit(scheduling: Scheduling, node: Node): Misfit[] {
  const found: Misfit[] = [];
  for (const [key, value] of scheduling.nodeSelector) {
    if (!mayHaveLabel(node, key, value) && found.push({ type: 'label', key, value }) === MOST_LABELS) break;
  }
  if (!isInAffinity(scheduling, node)) found.push({ type: 'affinity' });
  for (const taint of untolerated(scheduling, node)) found.push({ type: 'taint', taint });
  const name = lackingResource(scheduling, node);
  if (name !== undefined) found.push({ type: 'resource', name });
  if (!node.available) found.push({ type: 'unavailable' });
  return found;
}

/** Words that complete "the node is …". */
export function describeMisfit(misfit: Misfit): string {
  switch (misfit.type) {
    case 'label':
      return `not labelled ${misfit.key}=${misfit.value}`;
    case 'affinity':
      return 'outside the node affinity';
    case 'taint':
      return `tainted ${describeTaint(misfit.taint)}`;
    case 'resource':
      return `without ${misfit.name}`;
    case 'unavailable':
      return 'cordoned or not Ready';
  }
}
