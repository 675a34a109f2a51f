/** What proves who the user is: an Authorization header, a client certificate, or both. */
export interface Proof {
  readonly authorization?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
}

export interface Login {
  /** The proof for one request. Tokens and certificates rotate, so every request asks. */
  proof(): Proof | Promise<Proof>;
  /** Forgets a proof that the API server refused. A login that cannot get another has no such method. */
  forget?(refused: Proof): void;
}

export interface Expiring extends Proof {
  /** In milliseconds since 1970. It is Infinity for a proof that lasts until the API server refuses it. */
  readonly expiresAt: number;
}

/** A login that keeps its proof until it expires or is refused. Requests that wait together share one renewal. */
export function renewingLogin(renew: () => Promise<Expiring>, first?: Expiring): Login {
  let current = first;
  let renewal: Promise<Expiring> | undefined;
  return {
    proof() {
      if (current && Date.now() < current.expiresAt) return current;
      renewal ??= renew()
        .then((renewed) => (current = renewed))
        .finally(() => (renewal = undefined));
      return renewal;
    },
    forget(refused) {
      if (current === refused) current = undefined;
    },
  };
}
