import { isWindows } from '../../windows/target.js';
import type { Context } from '../rule.js';
import { placeArchitecture } from './architecture.js';
import { placeBuild } from './build.js';
import { placeOs } from './os.js';
import { because, changesPlacement, type Candidate, type Placement, type Reason } from './placement.js';

/** Why nothing was added for the build, where nothing says which build the pod needs. */
function reasonWithoutBuild(placement: Placement, { needs }: Candidate, isWindowsOnly: boolean): Reason {
  if (placement.reason === 'os-unconfirmed' || placement.reason === 'image-unconfirmed') return placement.reason;
  if (isWindowsOnly && needs.hostProcess) return 'host-process';
  if (isWindowsOnly && isWindows(needs.target)) return needs.overruling ? 'tag-contradicts' : 'no-build';
  if (changesPlacement(placement)) return 'platform';
  if (needs.images.length > 0 || needs.specOs !== undefined) return 'runs-everywhere';
  return needs.handler === '' ? 'no-evidence' : 'not-windows';
}

/** Adds to `start` the least that keeps a pod off the nodes that cannot run it: an OS, an architecture and a build. */
export function place(start: Placement, candidate: Candidate, context: Context): Placement {
  const choice = placeOs(start, candidate, context);
  if (choice.placement.reason === 'os-conflict') return choice.placement;
  const placement = placeArchitecture(choice, candidate);
  const isWindowsOnly = choice.os === 'windows';
  const mayBeWindows = isWindowsOnly || (choice.os === undefined && placement.reason !== 'os-unconfirmed');
  const placed = mayBeWindows ? placeBuild(placement, candidate, isWindowsOnly, context) : undefined;
  if (!placed) return because(reasonWithoutBuild(placement, candidate, isWindowsOnly), placement);
  return placed.reason === 'runs-everywhere' && changesPlacement(placed) ? because('platform', placed) : placed;
}
