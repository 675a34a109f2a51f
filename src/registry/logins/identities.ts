// The logins that a pod's workload identity gives, for the hosts in `images.identities`.
import { causeOf } from '../../text/errors.js';
import type { Exchange, Grant } from './clouds/exchange.js';
import { Sender } from './clouds/sender.js';
import type { Login } from './credential-helper.js';

const CLOUDS = {
  aws: () => import('./clouds/aws.js'),
  azure: () => import('./clouds/azure.js'),
  google: () => import('./clouds/google.js'),
} satisfies Record<string, () => Promise<{ logIn(exchange: Exchange): Promise<Grant> }>>;

type Cloud = keyof typeof CLOUDS;

/** A token may carry the rights that the identity had when it was issued, so even a long-lived one is renewed this often. */
const LONGEST_USE_MS = 15 * 60_000;
/** The lifetime of a token that states none, or whose expiry has passed by our clock, which may be wrong. */
const ASSUMED_LIFE_MS = 60_000;
const PAUSE_AFTER_FAILURE_MS = 10_000;

export interface IdentityOptions {
  /** An authority in PEM form, which is trusted beside the public ones. */
  readonly ca?: string | undefined;
  readonly plainHttp: boolean;
  /** The time that one request may take. */
  readonly timeoutMs: number;
  /** The cause names the host and the cloud, and holds no secret. */
  readonly onFailure: (cause: string) => void;
  readonly env?: NodeJS.ProcessEnv;
}

/** What is known of one host's login. The times are in milliseconds since the epoch. */
interface Held {
  login?: Login & { readonly onlyFor: string };
  usableUntil: number;
  nextExchangeAt: number;
  exchange?: Promise<void> | undefined;
}

export class Identities {
  readonly #held = new Map<string, Held>();
  readonly #sender: Sender;
  #isClosed = false;

  constructor(
    private readonly clouds: ReadonlyMap<string, Cloud>,
    private readonly options: IdentityOptions,
  ) {
    this.#sender = new Sender(options.ca, options.timeoutMs);
  }

  close(): void {
    this.#isClosed = true;
    this.#sender.close();
  }

  /** Undefined for a host without an identity, and after a failure. A login that still works is renewed without a wait. */
  async find(written: string): Promise<Login | undefined> {
    const host = written.toLowerCase();
    const cloud = this.clouds.get(host);
    if (cloud === undefined || this.#isClosed) return undefined;
    const held = this.#held.get(host) ?? { usableUntil: 0, nextExchangeAt: 0 };
    this.#held.set(host, held);
    if (Date.now() >= held.nextExchangeAt) {
      held.exchange ??= this.#renew(host, cloud, held).finally(() => (held.exchange = undefined));
    }
    if (Date.now() >= held.usableUntil) await held.exchange;
    return Date.now() < held.usableUntil ? held.login : undefined;
  }

  async #renew(host: string, cloud: Cloud, held: Held): Promise<void> {
    const { plainHttp, env = process.env, onFailure } = this.options;
    try {
      const { logIn } = await CLOUDS[cloud]();
      const { basic, expiresAt } = await logIn({ host, plainHttp, env, send: this.#sender.send });
      const now = Date.now();
      const life = expiresAt > now ? expiresAt - now : ASSUMED_LIFE_MS;
      held.login = { basic, onlyFor: host };
      // The rest of its life is left for the requests that carry it.
      held.usableUntil = now + life * 0.9;
      held.nextExchangeAt = now + Math.min(life / 2, LONGEST_USE_MS);
    } catch (error) {
      held.nextExchangeAt = Date.now() + PAUSE_AFTER_FAILURE_MS;
      if (!this.#isClosed) onFailure(`the ${cloud} identity gave no login for ${host}: ${causeOf(error)}`);
    }
  }
}
