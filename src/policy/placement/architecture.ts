// The second step of placement: the CPU architecture, which only an image's manifest tells.
import { NODE_ARCHITECTURES } from '../../images/architecture.js';
import { ARCH_LABEL } from '../../kube/names.js';
import type { NodeGroup } from '../../kube/node-group.js';
import type { OsChoice } from './os.js';
import { because, narrowed, withinReach, type Candidate, type Placement } from './placement.js';

function architecturesOf(groups: readonly NodeGroup[]): Set<string> {
  const found = new Set<string>();
  for (const { sample } of groups) found.add(sample.labels.get(ARCH_LABEL) ?? '');
  found.delete('');
  return found;
}

export function placeArchitecture({ placement, os }: OsChoice, candidate: Candidate): Placement {
  const { needs } = candidate;
  if (!needs.images.some(({ source }) => source === 'image')) return placement;
  const runsOn = (architecture: string): boolean => needs.runsOn({ os, architecture }, 'image');
  if ([...architecturesOf(withinReach(placement, candidate))].every(runsOn)) return placement;

  // A node may emulate another architecture, so the pod is narrowed only if that leaves it a node which can run it.
  const able = placement.selected.filter(({ sample }) => needs.runsOnNode(sample, 'image'));
  const known = architecturesOf(able);
  if (known.size === 0) return because('image-unconfirmed', placement);
  const values = [...new Set([...NODE_ARCHITECTURES.filter(runsOn), ...known])].sort();
  return narrowed(placement, {
    part: 'architecture',
    source: 'image',
    operator: values.length === 1 ? 'selector' : 'In',
    values,
  });
}
