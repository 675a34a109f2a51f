// The work of `runtimefit check`: read the input, gather what the rules need, and judge.
import { openCluster, type ClusterFlags } from '../gather/cluster/open.js';
import type { State } from '../gather/cluster/state.js';
import type { ImageFactsReader } from '../gather/images/image-facts.js';
import type { RegistryFlags } from '../gather/images/open-registry.js';
import type { Progress } from '../gather/progress.js';
import { pinnedTagsOf } from '../gather/sets/pinned-tags.js';
import { parseImage } from '../images/reference.js';
import { asName } from '../kube/json.js';
import type { Remark } from '../manifests/read.js';
import { Report } from '../report/report.js';
import { causeOf } from '../text/errors.js';
import { counted } from '../text/quote.js';
import { readInput, type InputOptions } from './input.js';
import { judgeAll, writeOf } from './judge.js';

export interface CheckSettings extends ClusterFlags, InputOptions, RegistryFlags {
  readonly cluster?: true;
  readonly registry?: true;
  readonly baseline?: string;
  readonly writeBaseline?: string;
}

async function serverVersion({ reader }: State, notes: Remark[]): Promise<string | undefined> {
  const version = await reader?.client.request('GET', '/version').catch((error: unknown) => {
    notes.push({ message: `the API server's version could not be read, so the nodes' is used: ${causeOf(error)}` });
  });
  return asName(version?.gitVersion);
}

/** A baseline from a run that missed something would lose the findings about it, so `obstacle` keeps the old one. */
async function useBaseline(settings: CheckSettings, report: Report, obstacle: string | undefined): Promise<void> {
  const { baseline, writeBaseline: file } = settings;
  if (baseline === undefined && file === undefined) return;
  const { applyBaseline, readBaseline, writeBaseline } = await import('./baseline.js');
  if (baseline !== undefined) applyBaseline(await readBaseline(baseline), report);
  if (file === undefined) return;
  if (obstacle !== undefined)
    report.errors.push({ file, message: `the baseline was not written, because ${obstacle}` });
  else {
    const written = await writeBaseline(file, report);
    applyBaseline(written, report);
    report.notes.push({ file, message: `wrote a baseline of ${counted(written.entries.length, 'finding')}` });
  }
}

function obstacleIn({ errors, findings }: Report, images: ImageFactsReader | undefined): string | undefined {
  // An image that is missing has facts that say so, and a malformed one was never asked for.
  const isUnanswered = (name: string): boolean => !images?.facts.has(name) && !('fault' in parseImage(name));
  if ([...(images?.unread.keys() ?? [])].some(isUnanswered)) return 'an image could not be read from its registry';
  if (findings.some(({ rule, value }) => rule === 'workload-unread' && value === 'download-failed')) {
    return 'a chart could not be downloaded';
  }
  return errors.length > 0 ? 'part of the input could not be checked' : undefined;
}

export async function checkPaths(
  paths: readonly string[],
  settings: CheckSettings,
  progress: Progress,
): Promise<Report> {
  const report = new Report();
  const { notes } = report;
  const state = await openCluster(settings, { notes, progress, isLive: settings.cluster === true, isGate: true });
  const { config, view, classesFrom } = state;
  const kubernetesVersion = await serverVersion(state, notes);
  const { manifests, unread } = await readInput(paths, { ...settings, kubernetesVersion }, config, report, progress);
  const writes = manifests.map((manifest) => writeOf(manifest, state, settings.namespace));
  for (const { object } of manifests) view.add(object);
  notes.push(...view.karpenter.notes.map((message) => ({ message })));

  const pinnedTags = pinnedTagsOf([...state.manifests, ...manifests]);
  const context = { config, view, caller: 'check' as const, classesFrom, kubernetesVersion, pinnedTags };
  let images;
  if (settings.registry) {
    const { ImageFactsReader } = await import('../gather/images/image-facts.js');
    images = await ImageFactsReader.open(settings, context, report, progress, state, manifests);
    await images.read(writes);
    await images.close();
  }
  judgeAll(writes, unread, { ...context, images: images?.facts }, report);
  report.lacksNodes = report.objects > 0 && view.nodes.size === 0;
  await useBaseline(settings, report, obstacleIn(report, images));
  return report;
}
