// Fetches the facts about images that the rules need, so that deciding itself does no input or output.
import type { ImageFacts, Variant } from '../../images/facts.js';
import { pulledVariant } from '../../images/platform.js';
import { parseImage, type FullReference } from '../../images/reference.js';
import type { JsonObject } from '../../kube/json.js';
import { ARCH_LABEL } from '../../kube/names.js';
import { namespaceOf } from '../../kube/object.js';
import type { Manifest } from '../../manifests/read.js';
import { podsToJudge, type Request } from '../../policy/decide.js';
import { imagesToMeasure, setSubject } from '../../policy/subjects/openshift.js';
import type { Known } from '../../policy/programs/readings.js';
import type { Context } from '../../policy/rule.js';
import type { RegistryClient } from '../../registry/client.js';
import { RegistryError, isFailure } from '../../registry/http/transport.js';
import { pulledImagesOf } from '../../registry/pulled-images.js';
import { listed, quote } from '../../text/quote.js';
import { openRegistry, type RegistryFlags } from './open-registry.js';
import type { ProgramReader } from './programs.js';
import type { Report } from '../../report/report.js';
import type { Progress } from '../progress.js';
import type { State } from '../cluster/state.js';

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

/** The images that one cause left unread. */
interface Failure {
  /** Those of a set that is judged, or of a pod with a known class outside kube-system. They fail the run. */
  readonly required: Set<string>;
  readonly optional: Set<string>;
}

export class ImageFactsReader {
  /** The facts by image as written. An image whose registry could not answer has no entry. */
  readonly facts = new Map<string, ImageFacts>();
  /** Why each image that is malformed or missing, or whose registry could not answer, was not read. */
  readonly unread = new Map<string, string>();
  readonly #unanswered: string[] = [];
  /** What the rules need, to spread into their context. It grows as images are read. */
  readonly known: Pick<Context, 'images' | 'unreadImages'> & Known;
  readonly #lookUps = new Map<string, Promise<RegistryError | undefined>>();
  readonly #failures = new Map<string, Failure>();
  #answered = 0;

  private constructor(
    private readonly client: RegistryClient,
    private readonly context: Context,
    private readonly report: Pick<Report, 'errors' | 'notes'>,
    private readonly progress: Progress,
    /** Undefined without `--binaries`. */
    readonly programs: ProgramReader | undefined,
  ) {
    this.known = { images: this.facts, unreadImages: this.#unanswered, ...(programs && { programs: programs.facts }) };
  }

  /** The mirror objects come from `state` and `input`. */
  static async open(
    flags: RegistryFlags,
    context: Context,
    report: Pick<Report, 'errors' | 'notes'>,
    progress: Progress,
    state?: State,
    input?: readonly Manifest[],
  ): Promise<ImageFactsReader> {
    const client = await openRegistry(flags, state, input, { config: context.config, notes: report.notes });
    const programs = flags.binaries && new (await import('./programs.js')).ProgramReader(client, progress);
    return new ImageFactsReader(client, context, report, progress, programs);
  }

  /** Looks up the pinned images, and the images of each pod and pod template that has not opted out. */
  async read(requests: readonly Request[], { programs = true } = {}): Promise<void> {
    // An image is looked up once, and a pinned one needs its sizes too, so the sets go first.
    const sets = requests.filter(({ kind }) => kind === 'PinnedImageSet');
    await Promise.all([
      ...sets.flatMap(({ object }) => this.#readSet(object)),
      ...requests.flatMap((request) => this.#readPod(request)),
    ]);
    if (programs) await this.programs?.readPods(requests, { ...this.context, ...this.known });
  }

  /** Puts each cause of failure in the report once, with the images that it left unchecked. */
  async close(): Promise<void> {
    await this.client.close();
    this.report.notes.push(...(this.programs?.notes() ?? []));
    for (const [cause, { required, optional }] of this.#failures) {
      const remarks = required.size > 0 ? this.report.errors : this.report.notes;
      remarks.push({ message: `${cause}. Not checked: ${listed([...new Set([...required, ...optional])])}` });
    }
  }

  #readSet(object: JsonObject): Promise<void>[] {
    const own = new Set(setSubject(object).images.map(({ name }) => name));
    return imagesToMeasure(object, this.context.view).map((name) =>
      this.#need(name, { isPinned: true, isRequired: own.has(name) }),
    );
  }

  #readPod(request: Request): Promise<void>[] {
    const isSystem = (request.namespace ?? namespaceOf(request.object)) === 'kube-system';
    return podsToJudge(request, this.context).flatMap(({ className, spec }) => {
      const isRequired = !isSystem && className !== undefined && this.context.view.classes.has(className);
      return pulledImagesOf(spec).map((image) => this.#need(image, { isPinned: false, isRequired }));
    });
  }

  async #need(written: string, { isPinned, isRequired }: { isPinned: boolean; isRequired: boolean }): Promise<void> {
    const lookUp = this.#lookUps.get(written) ?? this.#lookUp(written, isPinned);
    this.#lookUps.set(written, lookUp);
    const cause = (await lookUp)?.message;
    if (cause === undefined) return;
    const failure = this.#failures.get(cause) ?? { required: new Set(), optional: new Set() };
    this.#failures.set(cause, failure);
    (isRequired ? failure.required : failure.optional).add(written);
  }

  /** A pinned image that is malformed or missing gets a finding, so only a pod's image gets a note here. */
  async #lookUp(written: string, isPinned: boolean): Promise<RegistryError | undefined> {
    const leaveUnread = (why: string): void => {
      this.unread.set(written, why);
      if (!isPinned) this.report.notes.push({ message: `the platform of ${quote(written)} is unknown: ${why}` });
    };
    const image = parseImage(written);
    try {
      if ('fault' in image) leaveUnread(`it ${image.fault}`);
      else {
        const facts = await this.client.lookUp(image);
        if (!facts.found) leaveUnread(facts.why ?? `${image.host} does not have it`);
        const variants = facts.found && isPinned && (await measure(this.client, image, facts.variants, this.context));
        this.facts.set(written, facts.found && variants ? { ...facts, variants } : facts);
      }
      return undefined;
    } catch (error) {
      if (!(error instanceof RegistryError)) throw error;
      this.unread.set(written, error.message);
      const isListed = 'host' in image && this.context.config.images.registries.matches(image.host.toLowerCase());
      if (isListed && isFailure(error, 'unavailable')) this.#unanswered.push(written);
      return error;
    } finally {
      this.progress(`looking up images: ${++this.#answered} of ${Math.max(this.#answered, this.#lookUps.size)}`);
    }
  }
}
