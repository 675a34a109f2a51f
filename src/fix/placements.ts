// Whether `check --fix` writes placements. A webhook follows the nodes and the images as they change, and a file does
// not, so placements are written only where no webhook makes them.
import type { State } from '../gather/cluster/state.js';
import type { Remark } from '../manifests/read.js';
import type { Config } from '../policy/config.js';
import type { Report } from '../report/report.js';
import { counted } from '../text/quote.js';

export function configToFixWith({ config, lacksWebhook }: State, notes: Remark[]): Config {
  if (!lacksWebhook || config.mode === 'no-webhook') return config;
  notes.push({ message: 'the cluster has no runtimefit webhook, so placements are written as in mode: no-webhook' });
  return { ...config, mode: 'no-webhook' };
}

export function noteUnplaced({ patches, notes }: Report): void {
  const { length } = patches.filter(({ patch }) => patch.some(({ path }) => path.startsWith('/spec/')));
  if (length === 0) return;
  notes.push({
    message: `left ${counted(length, 'workload')} to the webhook to place. If the cluster has no webhook, put "mode: no-webhook" in a file for --config, and the placements will be written`,
  });
}
