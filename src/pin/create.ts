// The job of `pin`: from images, manifests, releases and a cluster's pods to PinnedImageSets.
import { ClusterReader } from '../gather/cluster/cluster-reader.js';
import { namespaceFor, type NamespaceFlags } from '../gather/cluster/connect.js';
import type { Progress } from '../gather/progress.js';
import { totalSize } from '../images/pinned.js';
import type { Remark } from '../manifests/read.js';
import type { Config } from '../policy/config.js';
import { quote } from '../text/quote.js';
import { NO_COMMENT } from './comments.js';
import { forEachImage, resolveImage, withoutDuplicates, type Pin } from './resolve.js';
import { reviewSets, type Review } from './review.js';
import { headerOf, objectOf, splitSets, type NamingFlags, type PinnedSet } from './sets.js';
import { withSetting, type Setting, type SettingFlags } from './setting.js';
import { addClusterImages, addImage, exclude, readSources, type Sources } from './sources.js';

export interface CreateFlags extends SettingFlags, NamespaceFlags, NamingFlags {
  readonly release?: readonly string[];
  readonly exclude?: readonly string[];
}

export interface Created {
  readonly sets: readonly PinnedSet[];
  /** The bytes of compressed layers in all the sets, with a shared layer counted once. */
  readonly size: number;
  readonly review: Review;
}

/** What a job has to say. It has a result only if it has no errors. */
export interface Outcome<T> {
  readonly errors: readonly Remark[];
  readonly notes: readonly Remark[];
  readonly result?: T | undefined;
}

async function addReleases(sources: Sources, releases: readonly string[], setting: Setting): Promise<void> {
  const { readRelease } = await import('./release.js');
  const read = await forEachImage(releases, (name) => readRelease(name, setting), sources.errors, setting.progress);
  for (const { name, origin } of [...read.values()].flat()) addImage(sources, name, { origins: [origin], remark: '' });
}

async function resolveAll(sources: Sources, flags: CreateFlags, setting: Setting): Promise<Pin[]> {
  const { images, errors } = sources;
  const cluster = setting.state.reader?.client;
  if (flags.fromCluster && cluster) {
    // What RBAC hides is an error here, because a set that lacked those images would look complete.
    const reader = new ClusterReader(cluster, errors, setting.progress);
    await addClusterImages(sources, reader, namespaceFor(flags, cluster), flags.runtimeClass ?? []);
  }
  if (flags.release) await addReleases(sources, flags.release, setting);
  const given = images.size;
  exclude(sources, flags.exclude ?? []);
  if (images.size === 0 && errors.length === 0) {
    errors.push({ message: given === 0 ? 'the input names no image' : '--exclude leaves no image to pin' });
  }
  const resolve = (name: string): Promise<Pin[]> => resolveImage(name, images.get(name) ?? NO_COMMENT, setting);
  const resolved = await forEachImage([...images.keys()], resolve, errors, setting.progress);
  return withoutDuplicates([...resolved.values()].flat());
}

function windowsWarnings({ platforms }: Setting): Remark[] {
  return [...platforms]
    .filter(([, { os }]) => os === 'windows')
    .map(([name]) => ({
      message: `the class ${quote(name)} runs on Windows nodes, which OpenShift's operator skips, so no node will pin its images. Pull them ahead of time with a DaemonSet instead`,
    }));
}

export async function createSets(
  words: readonly string[],
  flags: CreateFlags,
  config: Config,
  progress: Progress,
): Promise<Outcome<Created>> {
  const sources = await readSources(words);
  const { errors, notes } = sources;
  if (errors.length > 0 && sources.images.size === 0) return { errors, notes };
  const oldSets = sources.manifests.filter(({ kind }) => kind === 'PinnedImageSet').map(({ object }) => object);
  const header = headerOf(oldSets, flags);
  const result = await withSetting(sources, flags, config, progress, async (setting) => {
    const pins = await resolveAll(sources, flags, setting);
    if (errors.length > 0) return undefined;
    const sets = splitSets(header, pins);
    const review = await reviewSets(sets.map(objectOf), new Map(pins.map(({ name, facts }) => [name, facts])), setting);
    const size = totalSize(pins.flatMap(({ layers }) => layers));
    return { sets, size, review: { ...review, warnings: [...windowsWarnings(setting), ...review.warnings] } };
  });
  return { errors, notes, result };
}
