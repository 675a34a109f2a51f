// The server's view of images. It answers from memory, and looks up what it lacks through a plain client.
import type { FoundImage, ImageFacts, MissingImage } from '../../images/facts.js';
import { formatImage, parseImage, type FullReference } from '../../images/reference.js';
import { causeOf } from '../../text/errors.js';
import type { Globs } from '../../text/glob.js';
import { combined, type RegistryClient } from '../client.js';
import { RegistryError, isFailure } from '../http/transport.js';
import type { Logins } from '../logins/logins.js';
import type { PodSecrets, SecretNames } from '../logins/pod-secrets.js';
import { FactStore, type Slot } from './fact-store.js';
import { FairQueue } from './fair-queue.js';
import { LookUp } from './look-up.js';

/** The longest host, repository, tag and digest come to less than this. */
const LONGEST_IMAGE = 1024;
const LONGEST_SECRET_NAME = 253;
const MOST_POD_SECRETS = 8;

/** A pod or a pod template, as far as its images go. */
export interface ImageRequest {
  /** The images as they are written. */
  readonly images: readonly string[];
  readonly namespace: string;
  /** The names in `spec.imagePullSecrets`. */
  readonly pullSecrets: readonly string[];
  /** The name of a pod that is placed by this request. It gets the whole wait, whoever has waited before it. */
  readonly placedPod?: string | undefined;
}

export interface ImageAnswer {
  /** By image as written. An image that was not read has no entry. */
  readonly images: ReadonlyMap<string, ImageFacts>;
  /** The images of listed registries that were not found there, for whatever reason. */
  readonly notFound: readonly string[];
  /** Those of them whose registry could not be reached, did not answer in time, or answered 5xx or 429. */
  readonly unanswered: readonly string[];
}

export interface ImageCacheOptions {
  readonly client: RegistryClient;
  readonly registries: Globs;
  readonly waitMs: number;
  /** Without this, a pod's own pull secrets are not used. */
  readonly podSecrets?: PodSecrets | undefined;
  /** No look-up starts before this resolves. */
  readonly ready?: Promise<unknown>;
  readonly onFailure?: (failure: { image: string; namespace: string; cause: string }) => void;
  readonly onMissedWait?: (miss: { namespace: string; pod: string; images: readonly string[] }) => void;
  /** A monotonic clock in milliseconds. */
  readonly now?: () => number;
}

/** An image of a pod, on a listed registry. */
interface ListedImage {
  readonly written: string;
  readonly image: FullReference;
  readonly secrets: SecretNames;
  /** Where the facts are kept that the server's logins read, for everybody. */
  readonly shared: Slot;
  /** Where the facts are kept for pods of its namespace that name the same pull secrets. It is `shared` if there are none. */
  readonly own: Slot;
}

export class ImageCache {
  readonly counts = { hits: 0, lookUps: 0, failures: 0, missedWaits: 0, dropped: 0 };
  readonly #store = new FactStore();
  readonly #queue = new FairQueue();
  readonly #lookUps = new Map<string, LookUp>();
  readonly #now: () => number;

  constructor(private readonly options: ImageCacheOptions) {
    this.#now = options.now ?? (() => performance.now());
  }

  get size(): FactStore['size'] {
    return this.#store.size;
  }

  /** Lets the next pod try again at once, as it should when the logins or the mirrors have changed. */
  forgetFailures(): void {
    this.#store.forgetFailures();
  }

  /**
   * The facts about images that any pod may know, or undefined if one of them needs `read`. Most images are written as
   * their key is, so the usual pod costs no parsing.
   */
  peek(images: readonly string[]): ReadonlyMap<string, FoundImage> | undefined {
    const [known, now] = [new Map<string, FoundImage>(), this.#now()];
    for (const written of images) {
      let facts = this.#store.fresh(written, true, now);
      const image = facts ? undefined : this.#parseListed(written);
      if (image && !(facts = this.#store.fresh(formatImage(image), true, now))) return undefined;
      if (facts) known.set(written, facts);
    }
    this.counts.hits += known.size;
    return known;
  }

  /** The result is a promise only if there is a look-up to wait for. It resolves within the wait and never rejects. */
  read(request: ImageRequest): ImageAnswer | Promise<ImageAnswer> {
    const now = this.#now();
    const listed = [...new Set(request.images)].flatMap((written) => this.#listedImage(written, request) ?? []);
    const awaited = listed
      .flatMap((each) => this.#join(each, now) ?? [])
      .filter(({ isLate }) => !isLate || request.placedPod !== undefined);
    if (awaited.length === 0) return this.#answer(listed, request, now);
    return new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, this.options.waitMs);
      void Promise.all(awaited.map(({ done }) => done)).then(() => {
        clearTimeout(timer);
        resolve();
      });
    }).then(() => {
      for (const lookUp of awaited) lookUp.isLate = true;
      return this.#answer(listed, request, now);
    });
  }

  /** What was fresh when the request arrived, at `now`, counts as fresh however long it waited for other images. */
  #answer(listed: readonly ListedImage[], { namespace, placedPod }: ImageRequest, now: number): ImageAnswer {
    const images = new Map<string, ImageFacts>();
    const [notFound, unanswered, late]: [string[], string[], string[]] = [[], [], []];
    for (const each of listed) {
      const { written, shared, own } = each;
      const fresh = this.#fresh(each, now);
      const failure = fresh ? undefined : this.#store.recentFailure(own, now);
      const facts = fresh ?? failure?.facts ?? this.#store.stale([own, shared], now);
      if (facts) images.set(written, facts);
      if (!facts?.found) notFound.push(written);
      if (!facts && (failure?.isUnavailable ?? true)) unanswered.push(written);
      if (!fresh && !failure) late.push(written);
    }
    if (late.length > 0) {
      this.counts.missedWaits++;
      if (placedPod !== undefined) this.options.onMissedWait?.({ namespace, pod: placedPod, images: late });
    }
    return { images, notFound, unanswered };
  }

  #fresh({ shared, own }: ListedImage, now: number): FoundImage | undefined {
    return this.#store.fresh(shared.key, true, now) ?? this.#store.fresh(own.key, false, now);
  }

  /** Undefined for an image that is malformed, or whose registry is not listed. */
  #parseListed(written: string): FullReference | undefined {
    const parsed = written.length <= LONGEST_IMAGE && parseImage(written);
    if (!parsed || 'fault' in parsed) return undefined;
    const host = parsed.host.toLowerCase();
    return this.options.registries.matches(host) ? { ...parsed, host } : undefined;
  }

  #listedImage(written: string, { namespace, pullSecrets }: ImageRequest): ListedImage | undefined {
    const image = this.#parseListed(written);
    if (!image) return undefined;
    const shared = { key: formatImage(image), isShared: true, isTag: image.digest === undefined };
    const names = this.options.podSecrets
      ? pullSecrets.slice(0, MOST_POD_SECRETS).filter(({ length }) => length <= LONGEST_SECRET_NAME)
      : [];
    const own =
      names.length > 0 ? { ...shared, key: JSON.stringify([namespace, names, shared.key]), isShared: false } : shared;
    return { written, image, secrets: { namespace, names }, shared, own };
  }

  /** The look-up that the image needs, unless it needs none or the queue is full. */
  #join(listed: ListedImage, now: number): LookUp | undefined {
    const { image, own, secrets } = listed;
    if (this.#fresh(listed, now)) this.counts.hits++;
    else if (!this.#store.recentFailure(own, now)) {
      const earlier = this.#lookUps.get(own.key);
      const lookUp = earlier ?? new LookUp(this.#queue, image.host, (signal) => this.#lookUp(listed, signal));
      if (lookUp.join(secrets.namespace)) {
        if (!earlier) void lookUp.done.then(() => this.#lookUps.delete(own.key));
        this.#lookUps.set(own.key, lookUp);
        return lookUp;
      }
      this.counts.dropped++;
    }
    return undefined;
  }

  async #lookUp(listed: ListedImage, signal: AbortSignal): Promise<void> {
    const { image, own, secrets } = listed;
    try {
      await this.options.ready;
      this.counts.lookUps++;
      await this.#find(listed, signal);
    } catch (error) {
      if (signal.aborted) return;
      this.#store.keepFailure(own, { isUnavailable: isFailure(error, 'unavailable') }, this.#now());
      this.counts.failures++;
      this.options.onFailure?.({ image: formatImage(image), namespace: secrets.namespace, cause: causeOf(error) });
    }
  }

  /** Tries the server's logins and the pod's own, starting with those that last found the image. */
  async #find(listed: ListedImage, signal: AbortSignal): Promise<void> {
    const { image, shared, own } = listed;
    const slots = new Set(this.#store.known(own) ? [own, shared] : [shared, own]);
    const failures: RegistryError[] = [];
    let missing: MissingImage | undefined;
    for (const slot of slots) {
      slots.delete(slot);
      const logins = slot.isShared ? undefined : await this.#podLogins(listed);
      if (!slot.isShared && !logins) continue;
      const hasOtherLogin = async (): Promise<boolean> =>
        slots.has(own) && (await this.#podLogins(listed)) !== undefined;
      const onOutdated = (): void => this.#store.forget(slot);
      try {
        const facts = await this.options.client.lookUp(image, {
          logins,
          known: this.#store.known(slot),
          onOutdated,
          signal,
          hasOtherLogin,
        });
        if (facts.found) {
          this.#store.keep(slot, facts, this.#now());
          return;
        }
        // Some registries answer 404 for an image that the login may not see, so the other logins are still tried.
        this.#store.forget(slot);
        missing = facts;
      } catch (error) {
        // A host that lets one login time out would do the same to the next.
        if (!(error instanceof RegistryError) || (isFailure(error, 'silent') && !isFailure(error, 'denied')))
          throw error;
        failures.push(
          slot.isShared ? error : new RegistryError(`with the pod's imagePullSecrets, ${error.message}`, error.kinds),
        );
      }
    }
    if (!missing || failures.some(({ kinds }) => kinds.includes('unavailable') || !kinds.includes('denied')))
      throw combined(failures);
    this.#store.forget(own);
    this.#store.keepFailure(own, { facts: missing, isUnavailable: false }, this.#now());
  }

  /** Undefined if none of the pod's Secrets has a login for the image or for a mirror of it. */
  async #podLogins({ image, secrets }: ListedImage): Promise<Logins | undefined> {
    const logins = await this.options.podSecrets?.loginsOf(secrets);
    const { endpoints } = this.options.client.mirrors.route(image);
    return endpoints.some(({ host, repository }) => logins?.covering(host, repository).length) ? logins : undefined;
  }
}
