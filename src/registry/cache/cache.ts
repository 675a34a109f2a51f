// The server's view of images. It answers from memory, and looks up what it lacks through a plain client.
import type { FoundImage, ImageFacts } from '../../images/facts.js';
import { formatImage, parseImage, type FullReference } from '../../images/reference.js';
import { causeOf } from '../../text/errors.js';
import type { Globs } from '../../text/glob.js';
import type { RegistryClient } from '../client.js';
import { FactStore, type Slot } from './fact-store.js';
import { FairQueue, type Job } from './fair-queue.js';
import type { PodSecrets } from '../logins/pod-secrets.js';
import { DeniedError, RegistryError } from '../http/transport.js';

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
}

export type FactsByImage = ReadonlyMap<string, ImageFacts>;

export interface ImageCacheOptions {
  readonly client: RegistryClient;
  readonly registries: Globs;
  readonly waitMs: number;
  /** Without this, a pod's own pull secrets are not used. */
  readonly podSecrets?: PodSecrets | undefined;
  /** No look-up starts before this resolves. */
  readonly ready?: Promise<unknown>;
  readonly onFailure?: (failure: { image: string; namespace: string; cause: string }) => void;
  /** A monotonic clock in milliseconds. */
  readonly now?: () => number;
}

/** Where a pod's image is filed: for everybody, and for pods of its namespace that name the same pull secrets. */
interface Filing {
  readonly image: FullReference;
  readonly namespace: string;
  readonly shared: Slot;
  readonly own: Slot | undefined;
  readonly secrets: readonly string[];
}

/** A look-up that is queued or running. */
class LookUp {
  readonly done: Promise<void>;
  /** The namespaces that have queued it. */
  readonly tenants = new Set<string>();
  readonly job: Job;
  isStarted = false;
  /** Once a request has waited for it in vain, no other waits. A pod thus waits once, not at each webhook. */
  isLate = false;

  constructor(work: () => Promise<void>) {
    let finish: () => void;
    this.done = new Promise((resolve) => (finish = resolve));
    this.job = () => {
      if (this.isStarted) return undefined;
      this.isStarted = true;
      return work().then(finish);
    };
  }
}

export class ImageCache {
  readonly counts = { hits: 0, lookUps: 0, failures: 0, missedWaits: 0, dropped: 0 };
  readonly #store: FactStore;
  readonly #queue = new FairQueue();
  readonly #lookUps = new Map<string, LookUp>();

  constructor(private readonly options: ImageCacheOptions) {
    this.#store = new FactStore(options.now ?? (() => performance.now()));
  }

  get size(): FactStore['size'] {
    return this.#store.size;
  }

  /** Lets the next pod try again at once, as it should when the logins or the mirrors have changed. */
  forgetFailures(): void {
    this.#store.forgetFailures();
  }

  /**
   * The facts about a pod's images, by image as written. An image that was not read has no entry.
   * The result is a promise only if there is a look-up to wait for. It resolves within the wait and never rejects.
   */
  read(request: ImageRequest): FactsByImage | Promise<FactsByImage> {
    const facts = new Map<string, ImageFacts>();
    let pending: Map<string, LookUp> | undefined;
    for (const written of request.images) {
      // Most images are written as their key is, and need no parsing.
      const answer = this.#store.fresh(written, true) ?? this.#answer(written, request);
      if (answer instanceof LookUp) (pending ??= new Map()).set(written, answer);
      else if (answer) {
        facts.set(written, answer);
        this.counts.hits++;
      }
    }
    if (!pending) return facts;
    if ([...pending.values()].some(({ isLate }) => !isLate)) return this.#wait(pending, request, facts);
    this.counts.missedWaits++;
    return facts;
  }

  async #wait(
    pending: Map<string, LookUp>,
    request: ImageRequest,
    facts: Map<string, ImageFacts>,
  ): Promise<FactsByImage> {
    let isOver = false;
    /** A look-up with the server's logins may be followed by one with the pod's own. */
    const follow = async (written: string, lookUp: LookUp, mayGoOn: boolean): Promise<void> => {
      pending.set(written, lookUp);
      lookUp.isLate ||= isOver;
      await lookUp.done;
      const answer = this.#answer(written, request);
      if (answer instanceof LookUp) return mayGoOn ? follow(written, answer, false) : undefined;
      pending.delete(written);
      if (answer && !isOver) facts.set(written, answer);
    };
    const awaited = [...pending].filter(([, { isLate }]) => !isLate);
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      Promise.all(awaited.map(([written, lookUp]) => follow(written, lookUp, true))),
      new Promise((resolve) => (timer = setTimeout(resolve, this.options.waitMs))),
    ]);
    clearTimeout(timer);
    isOver = true;
    for (const lookUp of pending.values()) lookUp.isLate = true;
    if (pending.size > 0) this.counts.missedWaits++;
    return facts;
  }

  /** The pod's images that are on listed registries and were not found there, for whatever reason. It asks nobody. */
  unread(request: ImageRequest): string[] {
    return request.images.filter((written) => {
      const filing = !this.#store.fresh(written, true) && this.#filingOf(written, request);
      return filing && !this.#fresh(filing);
    });
  }

  /** The facts if they are known, or else the look-up that may bring them. */
  #answer(written: string, request: ImageRequest): ImageFacts | LookUp | undefined {
    const filing = this.#filingOf(written, request);
    const fresh = filing && this.#fresh(filing);
    if (!filing || fresh) return fresh;
    const { shared, own } = filing;
    const failure = this.#store.recentFailure(shared);
    if (!failure) return this.#join(shared, filing);
    if (!own || !failure.mayNeedLogin) return failure.facts;
    const ownFailure = this.#store.recentFailure(own);
    return ownFailure ? ownFailure.facts : this.#join(own, filing);
  }

  #fresh({ shared, own }: Filing): ImageFacts | undefined {
    return this.#store.fresh(shared.key, true) ?? (own && this.#store.fresh(own.key, false));
  }

  /** Undefined for an image that is malformed, or whose registry is not listed. */
  #filingOf(written: string, { namespace, pullSecrets }: ImageRequest): Filing | undefined {
    const parsed = written.length <= LONGEST_IMAGE && parseImage(written);
    if (!parsed || 'fault' in parsed) return undefined;
    const image = { ...parsed, host: parsed.host.toLowerCase() };
    if (!this.options.registries.matches(image.host)) return undefined;
    const [key, isTag] = [formatImage(image), image.digest === undefined];
    const secrets = this.options.podSecrets
      ? pullSecrets.slice(0, MOST_POD_SECRETS).filter(({ length }) => length <= LONGEST_SECRET_NAME)
      : [];
    const own =
      secrets.length > 0 ? { key: JSON.stringify([namespace, secrets, key]), isShared: false, isTag } : undefined;
    return { image, namespace, shared: { key, isShared: true, isTag }, own, secrets };
  }

  /** Each namespace that needs a waiting look-up queues it, so that none waits behind another's backlog. */
  #join(slot: Slot, filing: Filing): LookUp | undefined {
    const { image, namespace } = filing;
    const earlier = this.#lookUps.get(slot.key);
    if (earlier && (earlier.isStarted || earlier.tenants.has(namespace))) return earlier;
    const lookUp = earlier ?? new LookUp(() => this.#lookUp(slot, filing));
    if (!this.#queue.add(namespace, image.host, lookUp.job)) {
      this.counts.dropped++;
      return undefined;
    }
    lookUp.tenants.add(namespace);
    lookUp.isLate = false;
    this.#lookUps.set(slot.key, lookUp);
    return lookUp;
  }

  async #lookUp(slot: Slot, filing: Filing): Promise<void> {
    const { client, ready, onFailure } = this.options;
    const { image, namespace, own } = filing;
    try {
      await ready;
      this.counts.lookUps++;
      const known = this.#store.known(slot);
      const facts = await (slot === own ? this.#withSecrets(filing, known) : client.lookUp(image, { known }));
      // Some registries answer 404 for an image that the login may not see.
      if (!facts.found) this.#store.keepFailure(slot, { facts, mayNeedLogin: true });
      else if (!this.#store.keep(slot, facts)) {
        throw new RegistryError(`${image.host} describes the image's platforms at a length that is over the limit`);
      }
    } catch (error) {
      const mayNeedLogin = error instanceof DeniedError;
      this.#store.keepFailure(slot, { facts: undefined, mayNeedLogin });
      // A refusal is no failure yet if the pod's own secrets are still to be tried.
      if (mayNeedLogin && own && slot !== own) return;
      this.counts.failures++;
      onFailure?.({ image: formatImage(image), namespace, cause: causeOf(error) });
    } finally {
      this.#lookUps.delete(slot.key);
    }
  }

  /** Tries each of the pod's Secrets that has a login for the image, as the kubelet does. */
  async #withSecrets(
    { image, namespace, shared, secrets }: Filing,
    known: FoundImage | undefined,
  ): Promise<ImageFacts> {
    const { client, podSecrets } = this.options;
    const { endpoints } = client.mirrors.route(image);
    let missing = this.#store.recentFailure(shared)?.facts;
    for (const name of secrets) {
      const logins = await podSecrets?.loginsOf(namespace, name);
      const usable = await Promise.all(endpoints.map(async ({ host, repository }) => logins?.find(host, repository)));
      if (!usable.some(Boolean)) continue;
      try {
        const facts = await client.lookUp(image, { logins, known });
        if (facts.found) return facts;
        missing = facts;
      } catch (error) {
        if (!(error instanceof DeniedError)) throw error;
      }
    }
    if (missing) return missing;
    throw new DeniedError(
      `${image.host} accepts neither the server's logins nor the pod's imagePullSecrets. Check the name, and that a login is current`,
    );
  }
}
