// The job of `pin`: from images, manifests, releases and a cluster's pods to PinnedImageSets.
import type { NamespaceFlags } from '../gather/cluster/connect.js';
import { Workloads } from '../gather/cluster/workloads.js';
import type { Progress } from '../gather/progress.js';
import { totalSize } from '../images/pinned.js';
import { readManifests, type Remark } from '../manifests/read.js';
import { quote } from '../text/quote.js';
import { NO_COMMENT } from '../gather/sets/comments.js';
import { forEachImage, resolveImage, withoutDuplicates, type Pin } from './resolve.js';
import { reviewSets, type SetReview } from './review.js';
import { headerOf, objectOf, splitSets, type NamingFlags, type PinnedSet } from './sets.js';
import { gapsIn } from './gaps.js';
import { withEnvironment, type PinEnvironment, type EnvironmentFlags } from './environment.js';
import { addClusterImages, addImage, exclude, isPath, wantedImages, type WantedImages } from './wanted-images.js';

export interface CreateFlags extends EnvironmentFlags, NamespaceFlags, NamingFlags {
  readonly release?: readonly string[];
  readonly exclude?: readonly string[];
}

export interface Created {
  readonly sets: readonly PinnedSet[];
  /** The bytes of compressed layers in all the sets, with a shared layer counted once. */
  readonly size: number;
  readonly review: SetReview;
}

/** What a job has to say. It has a result only if it has no errors. */
export interface PinResult<T> {
  readonly errors: readonly Remark[];
  readonly notes: readonly Remark[];
  readonly result?: T | undefined;
}

async function addReleases(
  wanted: WantedImages,
  releases: readonly string[],
  environment: PinEnvironment,
): Promise<void> {
  const { readRelease } = await import('./release.js');
  const read = await forEachImage(
    releases,
    (name) => readRelease(name, environment),
    wanted.errors,
    environment.progress,
  );
  for (const { name, origin } of [...read.values()].flat()) addImage(wanted, name, { origins: [origin], remark: '' });
}

async function resolveAll(wanted: WantedImages, flags: CreateFlags, environment: PinEnvironment): Promise<Pin[]> {
  const { images, errors } = wanted;
  if (flags.fromCluster) {
    await addClusterImages(wanted, new Workloads(environment.state, flags, wanted.notes), flags.runtimeClass);
  }
  if (flags.release) await addReleases(wanted, flags.release, environment);
  const given = images.size;
  exclude(wanted, flags.exclude ?? []);
  if (images.size === 0 && errors.length === 0) {
    errors.push({ message: given === 0 ? 'the input names no image' : '--exclude leaves no image to pin' });
  }
  const resolve = (name: string): Promise<Pin[]> => resolveImage(name, images.get(name) ?? NO_COMMENT, environment);
  const resolved = await forEachImage([...images.keys()], resolve, errors, environment.progress);
  return withoutDuplicates([...resolved.values()].flat());
}

function windowsWarnings({ platforms }: PinEnvironment): Remark[] {
  return [...platforms]
    .filter(([, { os }]) => os === 'windows')
    .map(([name]) => ({
      message: `the class ${quote(name)} runs on Windows nodes, which OpenShift's operator skips, so no node will pin its images. Pull them ahead of time with a DaemonSet instead`,
    }));
}

export async function createSets(
  words: readonly string[],
  flags: CreateFlags,
  progress: Progress,
): Promise<PinResult<Created>> {
  const input = await readManifests(words.filter(isPath));
  const { errors, notes, manifests } = input;
  if (errors.length > 0 && manifests.length === 0 && words.every(isPath)) return { errors, notes };
  const oldSets = manifests.filter(({ kind }) => kind === 'PinnedImageSet').map(({ object }) => object);
  const header = headerOf(oldSets, flags);
  const result = await withEnvironment(input, flags, progress, async (environment) => {
    const wanted = wantedImages(words, input, environment.context.config);
    const pins = await resolveAll(wanted, flags, environment);
    const gaps = gapsIn(wanted, environment.context);
    if (errors.length > 0) {
      notes.push(...gaps);
      return undefined;
    }
    const sets = splitSets(header, pins);
    const facts = new Map(pins.map((pin) => [pin.name, pin.facts]));
    const review = await reviewSets(sets.map(objectOf), facts, environment);
    const warnings = [...gaps, ...windowsWarnings(environment), ...review.warnings];
    const isDenied = review.isDenied || gaps.some(({ action }) => action === 'deny');
    return { sets, size: totalSize(pins.flatMap(({ layers }) => layers)), review: { ...review, warnings, isDenied } };
  });
  return { errors, notes, result };
}
