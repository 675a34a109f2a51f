import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { loadConfig } from '../../config/load.js';
import { totalSize } from '../../images/pinned.js';
import type { Platform } from '../../images/platform.js';
import { readState, type Remark } from '../../manifests/read.js';
import { classTarget, platformOf } from '../../policy/subjects/class-target.js';
import type { Context } from '../../policy/rule.js';
import { InputError } from '../../text/errors.js';
import { byteSize, counted, listed, quote } from '../../text/quote.js';
import { ClusterReader } from '../../gather/cluster-reader.js';
import { connect, namespaceFor, type NamespaceFlags } from '../../gather/connect.js';
import { openRegistry, type RegistryFlags } from '../../gather/open-registry.js';
import { State } from '../../gather/state.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';
import { poolFit } from '../../pin/pool-fit.js';
import { resolveImage, withoutDuplicates, type Pin, type Resolver } from '../../pin/resolve.js';
import { headerOf, setsAsJson, setsAsYaml, splitSets, type NamingFlags } from '../../pin/sets.js';
import { addClusterImages, readSources, type Sources } from '../../pin/sources.js';

export interface PinOptions extends ClusterOptions, NamespaceFlags, NamingFlags, RegistryFlags {
  readonly config?: string;
  readonly state?: string[];
  readonly fromCluster?: true;
  readonly runtimeClass?: string[];
  readonly arch: string;
  readonly output: 'text' | 'json';
}

function find<T>(known: ReadonlyMap<string, T> | undefined, kind: string, name: string): T {
  const found = known?.get(name);
  if (found) return found;
  const names = listed([...(known?.keys() ?? [])], 8);
  throw new InputError(`there is no ${kind} ${quote(name)}${names && `. Use one of ${names}`}`);
}

/** The cluster is read only for what the files do not give. */
async function contextOf(sources: Sources, options: PinOptions): Promise<Context> {
  const { fromCluster, pool, runtimeClass: classes = [] } = options;
  const config = await loadConfig(options.config);
  const manifests = [...(await readState(options.state ?? [])), ...sources.manifests];
  let state = new State(manifests);
  const isLacking =
    classes.some((name) => !state.view.classes.has(name)) || (pool !== undefined && state.view.nodes.size === 0);
  if (fromCluster || (isLacking && !options.state)) {
    const reader = new ClusterReader(await connect(options), sources.notes, showProgress);
    if (isLacking) {
      state = await State.ofCluster(reader);
      for (const manifest of manifests) state.add(manifest);
    }
    // A set that lacks what RBAC hid would look whole.
    const strict = new ClusterReader(reader.client, sources.errors, showProgress);
    if (fromCluster) await addClusterImages(sources, strict, namespaceFor(options, reader.client), classes);
  }
  return { config, view: state.view };
}

function platformsOf({ runtimeClass: names = [], arch }: PinOptions, { config, view }: Context): Map<string, Platform> {
  return new Map(
    names.map((name) => {
      const runtimeClass = find(view.classes, 'RuntimeClass', name);
      const platform = platformOf(classTarget(runtimeClass, config), runtimeClass.scheduling, config);
      return [name, { ...platform, os: platform.os ?? 'linux', architecture: platform.architecture ?? arch }];
    }),
  );
}

async function resolveAll({ images, errors }: Sources, resolver: Resolver): Promise<Pin[]> {
  let done = 0;
  const outcomes = await Promise.all(
    [...images].map(async (image): Promise<Pin[] | Remark> => {
      try {
        return await resolveImage(image, resolver);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        return { message: `${quote(image)}: ${error.message}` };
      } finally {
        showProgress(`resolving images: ${++done} of ${images.size}`);
      }
    }),
  );
  for (const outcome of outcomes) if (!Array.isArray(outcome)) errors.push(outcome);
  return withoutDuplicates(outcomes.filter((outcome) => Array.isArray(outcome)).flat());
}

export async function pin(words: readonly string[], options: PinOptions): Promise<number> {
  if (words.length === 0 && !options.fromCluster) throw new InputError('give images, manifests or --from-cluster');
  const sources = await readSources(words);
  const fail = (): number => {
    showRemarks('error', [...sources.errors, { message: 'nothing was written' }]);
    return 2;
  };
  if (sources.errors.length > 0 && sources.images.size === 0) return fail();
  const oldSets = sources.manifests.filter(({ kind }) => kind === 'PinnedImageSet').map(({ object }) => object);
  const header = headerOf(oldSets, options);
  const context = await contextOf(sources, options);
  const platforms = platformsOf(options, context);
  const pool = options.pool === undefined ? undefined : find(context.view.pools, 'MachineConfigPool', options.pool);

  const client = await openRegistry(options);
  const pins = await resolveAll(sources, { client, context, platforms, architecture: options.arch });
  await client.close();
  showRemarks('note', sources.notes);
  if (sources.images.size === 0) sources.errors.push({ message: 'the input names no image' });
  if (sources.errors.length > 0) return fail();

  const sets = splitSets(header, pins);
  if (options.output === 'json') printJson(setsAsJson(sets));
  else print(setsAsYaml(sets));
  const size = byteSize(totalSize(pins.flatMap(({ layers }) => layers)));
  const total = `${counted(pins.length, 'image')} in ${counted(sets.length, 'set')}: ${size} compressed, shared layers counted once`;
  const fit = pool && poolFit(pool, header, pins, context);
  showRemarks(
    'note',
    [total, ...(fit?.lines ?? [])].map((message) => ({ message })),
  );
  const isEnforced = context.config.mode === 'enforce' && context.config.rules.get('pool-disk') === 'deny';
  return fit?.fits === false && isEnforced ? 1 : 0;
}
