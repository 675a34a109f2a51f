import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { resourceOf } from '../../cluster/resources.js';
import { loadConfig } from '../../config/load.js';
import type { JsonObject } from '../../kube/json.js';
import { nameOf, namespaceOf, type Kind } from '../../kube/object.js';
import { readState, type Remark } from '../../manifests/read.js';
import { InputError } from '../../text/errors.js';
import { listed, quote } from '../../text/quote.js';
import { ClusterReader } from '../../gather/cluster-reader.js';
import { connect } from '../../gather/connect.js';
import { State } from '../../gather/state.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';
import { explanationOf } from '../../explain/explanation.js';
import { explanationText } from './text.js';

export interface ExplainOptions extends ClusterOptions {
  readonly config?: string;
  readonly state?: string[];
  readonly namespace?: string;
  readonly output: 'text' | 'json';
}

/** With kubectl's short names. */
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

async function fromFiles(kind: Kind, name: string, { state, namespace }: ExplainOptions): Promise<[JsonObject, State]> {
  const manifests = await readState(state ?? []);
  const named = manifests
    .filter((manifest) => manifest.kind === kind && nameOf(manifest.object) === name)
    .map(({ object }) => object)
    .filter((object) => namespace === undefined || (namespaceOf(object) ?? namespace) === namespace);
  const namespaces = [...new Set(named.map((object) => namespaceOf(object) ?? 'default'))];
  if (namespaces.length > 1) throw new InputError(`${quote(name)} is in ${listed(namespaces)}. Choose one with -n`);
  const object = named.at(-1);
  if (!object) throw new InputError(`--state has no ${kind} ${quote(name)}`);
  return [object, new State(manifests)];
}

async function fromCluster(kind: Kind, name: string, options: ExplainOptions): Promise<[JsonObject, State]> {
  const client = await connect(options);
  const namespace = kind === 'RuntimeClass' ? undefined : (options.namespace ?? client.namespace);
  const object = await client.get(kind, name, namespace);
  if (!object) {
    const within = namespace === undefined ? '' : ` in the namespace ${quote(namespace)}`;
    throw new InputError(`there is no ${kind} ${quote(name)}${within}`);
  }
  const notes: Remark[] = [];
  const state = await State.ofCluster(new ClusterReader(client, notes, showProgress));
  state.add({ kind, object });
  showRemarks('note', notes);
  return [object, state];
}

export async function explain(words: readonly string[], options: ExplainOptions): Promise<number> {
  const [kind, name] = parseSubject(words);
  const config = await loadConfig(options.config);
  const [object, { view }] = await (options.state ? fromFiles : fromCluster)(kind, name, options);
  const explanation = explanationOf(kind, object, { config, view });
  if (options.output === 'json') printJson(explanation);
  else print(explanationText(explanation));
  return explanation.findings.some(({ action }) => action === 'deny') ? 1 : 0;
}
