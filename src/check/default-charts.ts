// Renders with their default values the charts that no release installs.
import { realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { isWithin } from '../manifests/walk.js';
import type { Batch } from './batch.js';
import type { Project } from './projects.js';
import { isChartTemplate } from './recognise.js';
import type { Renderer, Rendering } from './render.js';

/** A chart's Chart.yaml, and the templates of the chart and its subcharts. */
export function filesOfChart({ file: chartFile }: Project, files: readonly string[]): string[] {
  const parts = ['templates', 'charts'].map((name) => resolve(dirname(chartFile), name));
  return [chartFile, ...files.filter((file) => parts.some((part) => isWithin(file, part)) && isChartTemplate(file))];
}

function folderOf({ file }: Project): string {
  return realpathSync(dirname(file));
}

/** A chart that needs values is not at fault if its release, which has them, is already reported as unread. */
function isSuperseded(rendering: Rendering, others: readonly Batch[]): boolean {
  const folder = folderOf(rendering);
  const claims = others.flatMap(({ charts }) => charts.get(folder) ?? []);
  return claims.includes(true) || (claims.length > 0 && 'error' in rendering);
}

/** One chart may make the release of another, whose batch is then dropped. Returns the batches to keep. */
export async function renderDefaults(
  charts: readonly Project[],
  main: Batch,
  renderer: Renderer,
  fill: (rendering: Rendering) => Promise<Batch>,
): Promise<Batch[]> {
  const unclaimed = charts.filter((chart) => main.charts.get(folderOf(chart)) !== true);
  const all: { rendering: Rendering; batch: Batch }[] = [];
  for (const rendering of await Promise.all(unclaimed.map((chart) => renderer.project(chart)))) {
    all.push({ rendering, batch: await fill(rendering) });
  }
  const standingAgainst = (rivals: readonly Batch[]): Batch[] =>
    all
      .filter(({ rendering, batch }) => !isSuperseded(rendering, [main, ...rivals.filter((rival) => rival !== batch)]))
      .map(({ batch }) => batch);
  // The releases of a batch that is itself dropped supersede nothing, or their charts would go unchecked.
  return standingAgainst(standingAgainst(all.map(({ batch }) => batch)));
}
