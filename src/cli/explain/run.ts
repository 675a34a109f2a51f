import { explainPinning, explainPods, type Remarks } from '../../explain/explain.js';
import { find } from '../../explain/find.js';
import { openCluster, type ClusterFlags } from '../../gather/cluster/open.js';
import type { RegistryFlags } from '../../gather/images/open-registry.js';
import { InputError } from '../../text/errors.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';
import { parseKind } from './kind.js';
import { pinningStatusText } from './set-text.js';
import { explanationText } from './text.js';

export interface ExplainOptions extends ClusterFlags, RegistryFlags {
  readonly namespace?: string;
  readonly registry?: true;
  readonly output: 'text' | 'json';
}

export async function explain(words: readonly string[], options: ExplainOptions): Promise<number> {
  const [, type = '', name] = /^([^/.][^/]*)\/([^/]+)$/.exec(words.join('/')) ?? [];
  if (name === undefined) throw new InputError('name one object as KIND/NAME, such as runtimeclass/windows-2022');
  const remarks: Remarks = { errors: [], notes: [] };
  const state = await openCluster(options, { notes: remarks.notes, progress: showProgress, isLive: true });
  const { config } = state;
  const kind = parseKind(type, config);
  const found = await find(state, kind, name, options.namespace);
  const job = { config, registry: options.registry && options, progress: showProgress };
  const result =
    kind === 'PinnedImageSet' || kind === 'MachineConfigPool'
      ? await explainPinning(kind, found, job, remarks)
      : await explainPods(found, job, remarks);
  showRemarks('note', remarks.notes);
  showRemarks('error', remarks.errors);
  if (options.output === 'json') printJson(result);
  else print('sets' in result ? pinningStatusText(result) : explanationText(result));
  if (remarks.errors.length > 0) return 2;
  return result.findings.some(({ action }) => action === 'deny') ? 1 : 0;
}
