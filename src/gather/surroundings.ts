// What `audit`, `explain` and `plan` gather around the objects that they judge.
import type { Remark } from '../manifests/read.js';
import type { Config } from '../policy/config.js';
import type { Context } from '../policy/rule.js';
import type { ImageFactsReader } from './images/image-facts.js';
import type { RegistryFlags } from './images/open-registry.js';
import type { Progress } from './progress.js';
import type { State } from './cluster/state.js';

/** What every command that judges a cluster's stored objects is given. */
export interface Job {
  readonly config: Config;
  /** Given where registries are to be asked about images. */
  readonly registry: RegistryFlags | undefined;
  readonly progress: Progress;
}

export interface Surroundings {
  readonly context: Context;
  /** Its facts are the context's `images`. The caller closes it. */
  readonly images: ImageFactsReader | undefined;
}

/** The registry client is loaded only where it is needed. */
export async function surroundingsOf(
  state: State,
  { config, registry, progress }: Job,
  remarks: { errors: Remark[]; notes: Remark[] },
): Promise<Surroundings> {
  const { view, classesFrom } = state;
  remarks.notes.push(...view.karpenter.notes.map((message) => ({ message })));
  const context: Context = { config, view, caller: 'audit', classesFrom };
  if (!registry) return { context, images: undefined };
  const { ImageFactsReader } = await import('./images/image-facts.js');
  const images = await ImageFactsReader.open(registry, context, remarks, progress, state);
  return { context: { ...context, ...images.known }, images };
}
