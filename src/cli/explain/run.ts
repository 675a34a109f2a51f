import { resourceOf } from '../../cluster/resources.js';
import { loadConfig } from '../../config/load.js';
import { explainPinning, explainPods, type Remarks } from '../../explain/explain.js';
import { find, type FindFlags } from '../../explain/find.js';
import type { RegistryFlags } from '../../gather/images/open-registry.js';
import type { Kind } from '../../kube/object.js';
import { InputError } from '../../text/errors.js';
import { listed, quote } from '../../text/quote.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';
import { pinningStatusText } from './set-text.js';
import { explanationText } from './text.js';

export interface ExplainOptions extends FindFlags, RegistryFlags {
  readonly config?: string;
  readonly registry?: true;
  readonly output: 'text' | 'json';
}

/** The kinds that can be explained, each with its short name in kubectl. */
const KINDS: readonly (readonly [Kind, string?])[] = [
  ['RuntimeClass'],
  ['Pod', 'po'],
  ['Deployment', 'deploy'],
  ['StatefulSet', 'sts'],
  ['DaemonSet', 'ds'],
  ['ReplicaSet', 'rs'],
  ['ReplicationController', 'rc'],
  ['Job'],
  ['CronJob', 'cj'],
  ['PinnedImageSet'],
  ['MachineConfigPool', 'mcp'],
];

function parseSubject(words: readonly string[]): [Kind, string] {
  const [, type = '', name] = /^([^/.]+)[^/]*\/([^/]+)$/.exec(words.join('/')) ?? [];
  if (name === undefined) throw new InputError('name one object as KIND/NAME, such as runtimeclass/windows-2022');
  const [kind] =
    KINDS.find(([known, short]) => [known.toLowerCase(), resourceOf(known), short].includes(type.toLowerCase())) ?? [];
  if (kind) return [kind, name];
  const choices = KINDS.map(([known]) => known.toLowerCase());
  throw new InputError(`cannot explain a ${quote(type)}. Use one of ${listed(choices, choices.length)}`);
}

export async function explain(words: readonly string[], options: ExplainOptions): Promise<number> {
  const [kind, name] = parseSubject(words);
  const config = await loadConfig(options.config);
  const remarks: Remarks = { errors: [], notes: [] };
  const found = await find(kind, name, options, remarks.notes, showProgress);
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
