import { ROLE_LABEL } from '../kube/names.js';
import { takesSet, type MachineConfigPool } from '../kube/openshift.js';
import { diskUse } from '../policy/rules/sets/disk.js';
import { audiencesOf } from '../policy/subjects/set-audience.js';
import type { Context } from '../policy/rule.js';
import { byteSize, counted, quote } from '../text/quote.js';
import type { Pin } from './resolve.js';
import type { Header } from './sets.js';

export interface PoolFit {
  /** False only where a node is known to be too small. */
  readonly fits: boolean;
  readonly lines: readonly string[];
}

/** All the sets count together, since they end up on one disk. */
export function poolFit(
  pool: MachineConfigPool,
  { metadata }: Header,
  pins: readonly Pin[],
  context: Context,
): PoolFit {
  const name = `the pool ${quote(pool.name)}`;
  const isTaken = takesSet(pool, { name: metadata.name, labels: new Map(Object.entries(metadata.labels)) });
  const untaken = isTaken
    ? []
    : [`${name} does not take ${ROLE_LABEL}=${metadata.labels[ROLE_LABEL] ?? ''}. Check --role`];
  const images = new Map(pins.map(({ name, variants }) => [name, { found: true, digest: '', variants } as const]));
  const set = { name: metadata.name, labels: new Map(Object.entries(metadata.labels)) };
  const audiences = audiencesOf(set, context.view).filter(({ pools }) => pools.includes(pool.name));
  const uses = diskUse([...images.keys()], audiences, { ...context, images });
  const [tightest] = uses;
  if (!tightest)
    return { fits: true, lines: [...untaken, `no node of ${name} reports its storage, so the fit is unknown`] };
  const figures = `it needs ${byteSize(2 * tightest.compressed)} unpacked, and ${quote(tightest.node.name)} has ${byteSize(tightest.room)} above the reserve`;
  const nodes = counted(uses.length, 'node');
  const verdict = tightest.fits
    ? `fits the ${nodes} of ${name}: ${figures}`
    : `does not fit ${uses.filter(({ fits }) => !fits).length} of the ${nodes} of ${name}: ${figures}. Pin less, or enlarge the disks`;
  return { fits: tightest.fits, lines: [...untaken, verdict] };
}
