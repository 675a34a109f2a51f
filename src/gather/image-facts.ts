// Fetches what the registry rules need, ahead of deciding.
import type { ImageFacts, Variant } from '../images/facts.js';
import { pulledVariant } from '../images/platform.js';
import { parseImage, type FullReference } from '../images/reference.js';
import { ARCH_LABEL } from '../kube/names.js';
import type { Remark } from '../manifests/read.js';
import { podSubjectOf, type Request } from '../policy/decide.js';
import { setSubject } from '../policy/subjects/openshift.js';
import type { Context } from '../policy/rule.js';
import type { RegistryClient } from '../registry/client.js';
import { RegistryError } from '../registry/transport.js';
import { listed, quote } from '../text/quote.js';
import { openRegistry, type RegistryFlags } from './open-registry.js';
import type { Report } from '../report/report.js';
import type { Progress } from './progress.js';

/** Adds the layers of the variants that the known nodes would pull. */
export function measure(
  client: RegistryClient,
  image: FullReference,
  variants: readonly Variant[],
  { view }: Context,
): Promise<Variant[]> {
  const pulled = new Set(
    view.nodes.groups().map(({ sample }) => pulledVariant(variants, sample.labels.get(ARCH_LABEL))),
  );
  return Promise.all(
    variants.map(async (variant) => (pulled.has(variant) ? client.withLayers(image, variant) : variant)),
  );
}

export class ImageFactsReader {
  /** By image as written. An image whose registry could not say has no entry. */
  readonly facts = new Map<string, ImageFacts>();
  readonly #asked = new Set<string>();
  readonly #failures = new Map<string, Set<string>>();
  #answered = 0;

  private constructor(
    private readonly client: RegistryClient,
    private readonly context: Context,
    private readonly report: Report,
    private readonly progress: Progress,
  ) {}

  static async open(
    flags: RegistryFlags,
    context: Context,
    report: Report,
    progress: Progress,
  ): Promise<ImageFactsReader> {
    return new ImageFactsReader(await openRegistry(flags), context, report, progress);
  }

  /** Only pinned images, and those of pods with a known class, are looked up. */
  async read(requests: readonly Request[]): Promise<void> {
    const ofSets = requests.flatMap(({ kind, object }) => (kind === 'PinnedImageSet' ? setSubject(object).images : []));
    const ofPods = requests.flatMap((request) => podSubjectOf(request, this.context)?.pod.containers ?? []);
    await Promise.all([
      // A pinned name without a host or a digest is a finding already.
      ...ofSets
        .filter(({ reference }) => reference.host !== undefined && reference.digest !== undefined)
        .map(({ name }) => this.#lookUp(name, true)),
      ...ofPods.map(({ image }) => this.#lookUp(image, false)),
    ]);
  }

  /** Puts each cause of failure in the report once, with the images that it left unchecked. */
  async close(): Promise<void> {
    await this.client.close();
    for (const [cause, images] of this.#failures) {
      this.report.errors.push({ message: `${cause}. Not checked: ${listed([...images])}` });
    }
  }

  async #lookUp(written: string, isPinned: boolean): Promise<void> {
    if (this.#asked.has(written)) return;
    this.#asked.add(written);
    const unchecked = (why: string): Remark => ({ message: `the platform of ${quote(written)} is unknown: ${why}` });
    const image = parseImage(written);
    try {
      if ('fault' in image) {
        if (!isPinned) this.report.notes.push(unchecked(`it ${image.fault}`));
        return;
      }
      const facts = await this.client.lookUp(image);
      if (!facts.found && !isPinned) this.report.notes.push(unchecked(`${image.host} does not have it`));
      const variants = facts.found && isPinned && (await measure(this.client, image, facts.variants, this.context));
      this.facts.set(written, facts.found && variants ? { ...facts, variants } : facts);
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      this.#failures.set(error.message, (this.#failures.get(error.message) ?? new Set<string>()).add(written));
    } finally {
      this.progress(`looking up images: ${++this.#answered} of ${this.#asked.size}`);
    }
  }
}
