// The work of `runtimefit check`: read the input, gather what the rules need, and judge.
import { configToFixWith, noteUnplaced } from '../fix/placements.js';
import { openCluster, type ClusterFlags } from '../gather/cluster/open.js';
import type { State } from '../gather/cluster/state.js';
import type { ImageFactsReader } from '../gather/images/image-facts.js';
import type { RegistryFlags } from '../gather/images/open-registry.js';
import type { Progress } from '../gather/progress.js';
import { pinnedTagsOf } from '../gather/sets/pinned-tags.js';
import { parseImage } from '../images/reference.js';
import { asName } from '../kube/json.js';
import type { Remark } from '../manifests/read.js';
import { Report, type ReportedFinding } from '../report/report.js';
import { causeOf } from '../text/errors.js';
import { counted } from '../text/quote.js';
import type { InputManifest } from './batch.js';
import { readInput, type InputOptions } from './input.js';
import { judgeAll, writeOf } from './judge.js';

export interface CheckSettings extends ClusterFlags, InputOptions, RegistryFlags {
  readonly cluster?: true;
  readonly registry?: true;
  readonly fix?: true;
  readonly fixDryRun?: true;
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
async function saveBaseline(file: string, report: Report, obstacle: string | undefined): Promise<void> {
  if (obstacle !== undefined) {
    report.errors.push({ file, message: `the baseline was not written, because ${obstacle}` });
    return;
  }
  const written = await (await import('./baseline.js')).writeBaseline(file, report);
  written.applyTo(report);
  report.notes.push({ file, message: `wrote a baseline of ${counted(written.entries.length, 'finding')}` });
}

function obstacleIn({ errors, findings }: Report, images: ImageFactsReader | undefined): string | undefined {
  // An image that is missing has facts that say so, and a malformed one was never asked for.
  const isUnanswered = (name: string): boolean => !images?.facts.has(name) && !('fault' in parseImage(name));
  if ([...(images?.unread.keys() ?? [])].some(isUnanswered)) return 'an image could not be read from its registry';
  if (images?.programs?.hasFailed) return 'a layer could not be read from its registry';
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
  const { view, classesFrom } = state;
  const fixes = settings.fix === true || settings.fixDryRun === true;
  const config = fixes ? configToFixWith(state, notes) : state.config;
  const baseline =
    settings.baseline === undefined ? undefined : await (await import('./baseline.js')).readBaseline(settings.baseline);
  const kubernetesVersion = await serverVersion(state, notes);
  const input = await readInput(paths, { ...settings, kubernetesVersion }, config, report, progress);
  let { manifests } = input;
  for (const { object } of manifests) view.add(object);
  notes.push(...view.karpenter.notes.map((message) => ({ message })));

  const pinnedTags = pinnedTagsOf([...state.manifests, ...manifests]);
  const context = { config, view, caller: 'check' as const, classesFrom, kubernetesVersion, pinnedTags };
  const reader = settings.registry && (await import('../gather/images/image-facts.js')).ImageFactsReader;
  const images = await reader?.open(settings, context, report, progress, state, manifests);
  const judge = async (all: readonly InputManifest[], into: Report): Promise<Report> => {
    const writes = all.map((manifest) => writeOf(manifest, state, settings.namespace));
    // Each round of fixes has other objects.
    if (fixes) for (const { object } of all) view.add(object);
    await images?.read(writes);
    judgeAll(writes, input.unread, { ...context, ...images?.known }, into);
    return into;
  };

  if (fixes) {
    const { fixManifests } = await import('../fix/fix.js');
    const findings = async (all: readonly InputManifest[]): Promise<ReportedFinding[]> =>
      (await judge(all, new Report())).findings;
    const isBaselined = (finding: ReportedFinding): boolean => baseline?.entryFor(finding) !== undefined;
    manifests = await fixManifests(manifests, { config, findings, isBaselined }, report, settings.fixDryRun === true);
  }
  await judge(manifests, report);
  await images?.close();
  if (fixes) noteUnplaced(report);
  report.lacksNodes = report.objects > 0 && view.nodes.size === 0;
  baseline?.applyTo(report);
  if (settings.writeBaseline !== undefined)
    await saveBaseline(settings.writeBaseline, report, obstacleIn(report, images));
  return report;
}
