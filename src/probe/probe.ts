// Asks real nodes whether RuntimeClasses work.
import pLimit from 'p-limit';
import { hasStatus } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import { resourceOf } from '../cluster/resources.js';
import type { Progress } from '../gather/progress.js';
import type { JsonObject } from '../kube/json.js';
import { nameOf } from '../kube/object.js';
import type { RuntimeClass } from '../kube/runtime-class.js';
import type { Config } from '../policy/config.js';
import { Snapshot } from '../policy/view.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';
import { unknown, type Answer } from './answer.js';
import type { PodSettings } from './pod.js';
import { requireAccess } from './refusal.js';
import { chooseNodes, type NodeChoice, type ClassOnNode } from './choose-nodes.js';
import { Trials } from './trial.js';

export interface ProbePlan {
  readonly pairs: readonly ClassOnNode[];
  /** The classes that have no node to be tried on. */
  readonly withoutNodes: readonly RuntimeClass[];
  readonly notes: readonly string[];
}

export interface ProbeResult extends Answer {
  readonly class: string;
  readonly handler: string;
  /** Null for a class that fits no node. */
  readonly node: string | null;
  readonly runtime: string | null;
  /** The number of like nodes that this node stands for, itself included. */
  readonly represents: number;
}

export interface ProbeReport {
  readonly results: readonly ProbeResult[];
  readonly notes: readonly string[];
  /** A message for each pod that could not be deleted. */
  readonly errors: readonly string[];
}

export interface ProbeSettings extends PodSettings {
  /** The most pods that exist at one time. */
  readonly parallel: number;
}

async function* listAll(client: ApiClient, kind: 'RuntimeClass' | 'Node'): AsyncGenerator<JsonObject> {
  try {
    for await (const { items } of client.list(kind)) yield* items;
  } catch (error) {
    if (!hasStatus(error, 403)) throw error;
    throw new InputError(`RBAC does not let you list ${resourceOf(kind)}. Ask for a ClusterRole with "list" on them`);
  }
}

/** Chooses the nodes for the named classes, or for every class if none is named. It creates nothing. */
export async function planProbe(
  client: ApiClient,
  names: readonly string[],
  choice: NodeChoice,
  config: Config,
): Promise<ProbePlan> {
  const classes = new Map<string, JsonObject>();
  for await (const object of listAll(client, 'RuntimeClass')) classes.set(nameOf(object), object);
  if (classes.size === 0) throw new InputError('the cluster has no RuntimeClass to probe');
  const chosen = [...(names.length > 0 ? new Set(names) : classes.keys())].map((name) => {
    const object = classes.get(name);
    if (object) return object;
    throw new InputError(`there is no RuntimeClass ${quote(name)}. The cluster has ${listed([...classes.keys()], 10)}`);
  });
  const view = new Snapshot(classes.values());
  for await (const node of listAll(client, 'Node')) view.add(node);
  // A pod can be bound only to a node that exists.
  const context = { config: { ...config, nodePools: [] }, view };
  const plans = chosen.map((object) => chooseNodes(object, choice, context));
  return {
    pairs: plans.flatMap(({ pairs }) => pairs),
    withoutNodes: plans.filter(({ pairs }) => pairs.length === 0).map(({ runtimeClass }) => runtimeClass),
    notes: plans.flatMap(({ notes }) => notes),
  };
}

/** Carries out the plan. When the signal aborts, it deletes its pods and returns the answers that it has so far. */
export async function runProbe(
  client: ApiClient,
  { pairs, withoutNodes, notes }: ProbePlan,
  settings: ProbeSettings,
  progress: Progress,
  signal: AbortSignal,
): Promise<ProbeReport> {
  await requireAccess(client, settings.namespace);
  const trials = new Trials(client, settings, progress, signal);
  await trials.deleteExpired();
  let done = 0;
  const show = (): void => progress(`probing: ${done} of ${pairs.length} answered`);
  show();
  const resultOf = async (pair: ClassOnNode): Promise<ProbeResult> => {
    const { runtimeClass, node, represents } = pair;
    const answer = await trials.run(pair);
    done++;
    show();
    const where = { node: node.name, runtime: node.runtime ?? null, represents };
    return { class: runtimeClass.name, handler: runtimeClass.handler, ...where, ...answer };
  };
  const limit = pLimit(settings.parallel);
  const tried = await Promise.all(pairs.map((pair) => limit(resultOf, pair)));
  progress('');
  const untried = withoutNodes.map(({ name, handler }) => ({
    class: name,
    handler,
    node: null,
    runtime: null,
    represents: 0,
    ...unknown(`the class fits no node. \`runtimefit explain runtimeclass/${name}\` says why`),
  }));
  return { results: [...tried, ...untried], notes, errors: trials.leftovers };
}

/** 1 if a class fails anywhere, else 2 if anything is in doubt, else 0. */
export function exitCodeOf({ results, errors }: ProbeReport): number {
  if (results.some(({ result }) => result === 'fails')) return 1;
  return errors.length > 0 || results.some(({ result }) => result !== 'works') ? 2 : 0;
}
