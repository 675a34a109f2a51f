// Judges the sets that `pin` is about to write, by the same rules as `check --registry`.
import type { ImageFacts } from '../images/facts.js';
import { asObject, type JsonObject } from '../kube/json.js';
import { ROLE_LABEL } from '../kube/names.js';
import { readPinnedImageSet, takesSet, type MachineConfigPool, type PinnedImageSet } from '../kube/openshift.js';
import type { Remark } from '../manifests/read.js';
import { decide } from '../policy/decide.js';
import type { Context, Finding } from '../policy/rule.js';
import { describeNeed, describeRoom, diskUse } from '../policy/subjects/set-disk.js';
import { imagesToMeasure } from '../policy/subjects/openshift.js';
import { audiencesOf } from '../policy/subjects/set-audience.js';
import { counted, quote } from '../text/quote.js';
import { findImage, forEachImage, measured } from './resolve.js';
import type { PinEnvironment } from './environment.js';

/** A release for the wrong architecture would otherwise print the same warning 190 times. */
const MOST_OF_A_RULE = 5;

export interface SetReview {
  readonly warnings: readonly Remark[];
  /** With `--pool`, whether the sets fit that pool. */
  readonly verdict: string | undefined;
  /** With `--pool`, the sets are not known to fit. */
  readonly mayNotFit: boolean;
  /** Whether the configuration sets a rule that found a fault to `deny`. */
  readonly isDenied: boolean;
}

function warningsOf(findings: readonly Finding[]): Remark[] {
  return [...new Set(findings.map(({ rule }) => rule))].flatMap((rule) => {
    // The sets of one run share their pools, so a finding about a pool comes once for each set.
    const ofRule = new Map(
      findings.filter((found) => found.rule === rule).map(({ value, message }) => [value, message]),
    );
    const shown = [...ofRule.values()].slice(0, MOST_OF_A_RULE);
    const hidden = ofRule.size - shown.length;
    if (hidden > 0)
      shown.push(
        `there ${hidden === 1 ? 'is' : 'are'} ${hidden} more like these. \`runtimefit check --registry\` lists them all`,
      );
    return shown.map((message) => ({ message: `${message} (runtimefit/${rule})` }));
  });
}

/** It says "fits" only if every image was measured and no rule found a fault. */
function verdictOf(
  pool: MachineConfigPool,
  sets: readonly PinnedImageSet[],
  doubt: string | undefined,
  context: Context,
): { verdict: string; fits?: true } {
  const name = `the pool ${quote(pool.name)}`;
  const set = sets.find((candidate) => takesSet(pool, candidate));
  if (!set)
    return { verdict: `${name} does not take ${ROLE_LABEL}=${sets[0]?.labels.get(ROLE_LABEL) ?? ''}. Check --role` };
  const audiences = audiencesOf(set, context.view).filter(({ pools }) => pools.includes(pool.name));
  const total = audiences.reduce((sum, { nodes }) => sum + nodes.length, 0);
  if (total === 0) return { verdict: `${name} has no known nodes, so the set would be pinned nowhere in it` };
  const uses = diskUse(set.images ?? [], audiences, context);
  const [tightest] = uses;
  if (!tightest) return { verdict: `no node of ${name} reports its storage, so the fit is unknown` };
  const figures = `it ${describeNeed(tightest)}, and ${describeRoom(tightest)}`;
  const nodes = `the ${counted(total, 'node')} of ${name}`;
  if (!tightest.fits) {
    const tight = uses.filter(({ fits }) => !fits).length;
    return { verdict: `the set does not fit ${tight} of ${nodes}: ${figures}. Pin less, or enlarge the disks` };
  }
  if (doubt !== undefined) return { verdict: `the set is not known to work on ${name}: ${doubt}` };
  if (uses.length === total) return { verdict: `the set fits ${nodes}: ${figures}`, fits: true };
  return {
    verdict: `the fit is unknown for ${total - uses.length} of ${nodes}, which report no storage. The others have room: ${figures}`,
  };
}

/** `known` holds the facts that the job has already read. Whatever else shares a disk with the sets is read here. */
export async function reviewSets(
  objects: readonly JsonObject[],
  known: ReadonlyMap<string, ImageFacts>,
  environment: PinEnvironment,
): Promise<SetReview> {
  const { client, state, pool, progress } = environment;
  const { view } = state;
  for (const object of objects) view.add(object);
  const sets = objects.map(readPinnedImageSet);
  const hasNodes = sets.some((set) => audiencesOf(set, view).length > 0);
  const wanted = new Set(hasNodes ? objects.flatMap((object) => imagesToMeasure(object, view)) : []);
  const unread: Remark[] = [];
  const read = await forEachImage(
    [...wanted].filter((name) => !known.has(name)),
    async (name) => measured(await findImage(name, client), environment),
    unread,
    progress,
  );

  const { config } = environment.context;
  const context = { config, view, images: new Map([...known, ...read]) };
  const findings = objects.flatMap((object) => decide({ object }, context).findings);
  // A finding that the configuration or an annotation silences is not shown, but it still keeps the set from working.
  const unsilenced = { ...context, config: { ...config, rules: new Map() } };
  const fault = objects
    .map((object) => ({ ...object, metadata: { ...asObject(object.metadata), annotations: undefined } }))
    .flatMap((object) => decide({ object }, unsilenced).findings)
    .find(({ rule }) => rule !== 'pool-disk');
  const doubt = [
    fault && `it breaks the rule ${fault.rule}`,
    unread.length > 0 && 'some images on its nodes could not be measured',
    state.reader?.hidden.has('PinnedImageSet') && 'RBAC hides the other sets that share its disks',
  ].find((reason) => typeof reason === 'string');
  const fit = pool && verdictOf(pool, sets, doubt, context);
  return {
    warnings: [
      // The verdict already says whether the disks of the named pool are large enough.
      ...warningsOf(findings.filter(({ rule, value }) => rule !== 'pool-disk' || value !== pool?.name)),
      ...unread.map(({ message }) => ({ message: `left out of the disk's total: ${message}` })),
    ],
    verdict: fit?.verdict,
    mayNotFit: fit !== undefined && !fit.fits,
    isDenied: findings.some(({ action }) => action === 'deny'),
  };
}
