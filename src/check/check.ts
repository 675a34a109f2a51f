// The work of `runtimefit check`: read the input, gather what the rules need, and judge.
import type { RegistryFlags } from '../gather/images/open-registry.js';
import type { Progress } from '../gather/progress.js';
import type { Config } from '../policy/config.js';
import { Report } from '../report/report.js';
import { counted } from '../text/quote.js';
import { readTarget, type TargetOptions } from './cluster.js';
import { readInput, type InputOptions } from './input.js';
import { judgeAll, writeOf } from './judge.js';

export interface CheckSettings extends TargetOptions, InputOptions, RegistryFlags {
  readonly registry?: true;
  readonly baseline?: string;
  readonly writeBaseline?: string;
}

async function useBaseline({ baseline, writeBaseline: file }: CheckSettings, report: Report): Promise<void> {
  if (baseline === undefined && file === undefined) return;
  const { applyBaseline, readBaseline, writeBaseline } = await import('./baseline.js');
  if (baseline !== undefined) applyBaseline(await readBaseline(baseline), report);
  if (file === undefined) return;
  if (report.errors.length > 0) {
    const message = 'the baseline was not written, because part of the input could not be checked';
    report.errors.push({ file, message });
  } else {
    const written = await writeBaseline(file, report);
    applyBaseline(written, report);
    report.notes.push({ file, message: `wrote a baseline of ${counted(written.entries.length, 'finding')}` });
  }
}

export async function checkPaths(
  paths: readonly string[],
  settings: CheckSettings,
  config: Config,
  progress: Progress,
): Promise<Report> {
  const report = new Report();
  const { state, ...known } = await readTarget(settings, report.notes, progress);
  const manifests = await readInput(paths, { ...settings, ...known }, report, progress);
  const writes = manifests.map((manifest) => writeOf(manifest, state, settings.namespace));
  for (const { object } of manifests) state.view.add(object);

  const context = { config, view: state.view, caller: 'check' as const, ...known };
  if (settings.registry) {
    const { ImageFactsReader } = await import('../gather/images/image-facts.js');
    const images = await ImageFactsReader.open(settings, context, report, progress, state, manifests);
    await images.read(writes);
    await images.close();
    judgeAll(writes, { ...context, images: images.facts }, report);
  } else judgeAll(writes, context, report);
  report.lacksNodes = report.objects > 0 && state.view.nodes.size === 0;
  await useBaseline(settings, report);
  return report;
}
