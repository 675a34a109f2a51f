// What `pin` knows of the cluster: its classes, pools, nodes, other sets and mirrors.
import { openCluster, type ClusterFlags } from '../gather/cluster/open.js';
import { openRegistry, type RegistryFlags } from '../gather/images/open-registry.js';
import type { Progress } from '../gather/progress.js';
import type { State } from '../gather/cluster/state.js';
import type { Platform } from '../images/platform.js';
import type { MachineConfigPool } from '../kube/openshift.js';
import type { Input } from '../manifests/read.js';
import type { Context } from '../policy/rule.js';
import { classTarget, platformOf } from '../policy/needs/class-target.js';
import { Snapshot } from '../policy/view.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';
import type { Resolver } from './resolve.js';

export interface EnvironmentFlags extends ClusterFlags, RegistryFlags {
  readonly cluster?: true;
  readonly fromCluster?: true;
  readonly pool?: string;
  readonly runtimeClass?: readonly string[];
  readonly arch: string;
}

export interface PinEnvironment extends Resolver {
  readonly state: State;
  /** The pool that `--pool` names. */
  readonly pool: MachineConfigPool | undefined;
  readonly progress: Progress;
}

function find<T>(known: ReadonlyMap<string, T> | undefined, kind: string, name: string): T {
  const found = known?.get(name);
  if (found) return found;
  const names = listed([...(known?.keys() ?? [])], 8);
  throw new InputError(`there is no ${kind} ${quote(name)}${names && `. Use one of ${names}`}`);
}

/** A live cluster is read if a flag asks for it, or if the files lack what `--pool` or `--runtime-class` needs. */
async function stateOf(input: Input, flags: EnvironmentFlags, progress: Progress): Promise<State> {
  const { pool, runtimeClass: classes = [] } = flags;
  // The sets in the input are what the output replaces, so they take no room beside it.
  const given = input.manifests.filter(({ kind }) => kind !== 'PinnedImageSet');
  const view = new Snapshot(given.map(({ object }) => object));
  const isLacking =
    classes.some((name) => !view.classes.has(name)) ||
    (pool !== undefined && (view.nodes.size === 0 || !view.pools?.has(pool)));
  const isLive = isLacking || Boolean(flags.cluster ?? flags.fromCluster ?? flags.clusterPullSecret);
  const state = await openCluster(flags, { notes: input.notes, progress, isLive });
  for (const manifest of given) state.add(manifest);
  return state;
}

function platformsOf(
  { runtimeClass: names = [], arch }: EnvironmentFlags,
  { config, view }: Context,
): Map<string, Platform> {
  return new Map(
    names.map((name) => {
      const runtimeClass = find(view.classes, 'RuntimeClass', name);
      const platform = platformOf(classTarget(runtimeClass, config), runtimeClass.scheduling, config);
      return [name, { ...platform, os: platform.os ?? 'linux', architecture: platform.architecture ?? arch }];
    }),
  );
}

/** Runs a job with the cluster read and a registry client open, and closes the client afterwards. */
export async function withEnvironment<T>(
  input: Input,
  flags: EnvironmentFlags,
  progress: Progress,
  job: (environment: PinEnvironment) => Promise<T>,
): Promise<T> {
  const state = await stateOf(input, flags, progress);
  const context = { config: state.config, view: state.view };
  const platforms = platformsOf(flags, context);
  const pool = flags.pool === undefined ? undefined : find(state.view.pools, 'MachineConfigPool', flags.pool);
  const client = await openRegistry(flags, state, input.manifests, { config: state.config, notes: input.notes });
  try {
    return await job({
      client,
      context,
      platforms,
      architecture: flags.arch,
      notes: input.notes,
      state,
      pool,
      progress,
    });
  } finally {
    await client.close();
  }
}
