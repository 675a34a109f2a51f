// Shares the server's look-ups between tenants and registries. One may use every place while nobody else needs any.

/** A look-up that hangs costs only a socket, so there are enough places for a dozen tenants to have over 25 each. */
export const MOST_RUNNING = 320;
/** Each tenant may have an even share of `shared` waiting, so the backlogs of others never leave it without room. */
export const MOST_WAITING = { tenant: 256, shared: 1024 };

/**
 * Starts the work, or returns undefined if that is no longer needed. The promise never rejects. The signal says that the
 * job has lost its place, and the queue then forgets it.
 */
export type Job = (signal: AbortSignal) => Promise<void> | undefined;

/** One tenant's jobs at one registry. */
interface Lane {
  readonly key: string;
  readonly tenant: string;
  readonly registry: string;
  readonly waiting: Job[];
  /** The newest is last. */
  readonly running: AbortController[];
}

/** Counts by name, and forgets a name when its count is back at zero. */
class Tally {
  readonly #counts = new Map<string, number>();
  total = 0;

  get names(): number {
    return this.#counts.size;
  }

  of(name: string): number {
    return this.#counts.get(name) ?? 0;
  }

  add(name: string, change: number): void {
    const count = this.of(name) + change;
    this.total += change;
    if (count === 0) this.#counts.delete(name);
    else this.#counts.set(name, count);
  }
}

export class FairQueue {
  /** The lanes that have jobs. The lane that was served longest ago comes first. */
  readonly #lanes = new Map<string, Lane>();
  readonly #waiting = new Tally();
  readonly #running = { tenant: new Tally(), registry: new Tally() };

  /** Returns false if the tenant's share of the queue is full. A job that can start at once is always taken, and so is a tenant's first. */
  add(tenant: string, registry: string, job: Job): boolean {
    const key = `${tenant} ${registry}`;
    const lane = this.#lanes.get(key) ?? { key, tenant, registry, waiting: [], running: [] };
    const displaced = this.#running.tenant.total < MOST_RUNNING ? undefined : this.#makeRoomFor(lane);
    const room = Math.min(MOST_WAITING.tenant, MOST_WAITING.shared / this.#waiting.names);
    if (this.#waiting.of(tenant) >= room && this.#running.tenant.total >= MOST_RUNNING) return false;
    lane.waiting.push(job);
    this.#waiting.add(tenant, 1);
    this.#lanes.set(key, lane);
    this.#startWaiting(lane);
    // This comes last, since the job that lost its place may be added again at once.
    displaced?.abort();
    return true;
  }

  /** The places that the lane's tenant holds, and those that its registry holds. */
  #load({ tenant, registry }: Lane): number {
    return this.#running.tenant.of(tenant) + this.#running.registry.of(registry);
  }

  /** Takes a place from the lane with the highest load, if that makes the loads more even. */
  #makeRoomFor(lane: Lane): AbortController | undefined {
    let [heaviest, highest]: [Lane | undefined, number] = [undefined, this.#load(lane) + 2];
    for (const other of this.#lanes.values()) {
      if (other.running.length > 0 && this.#load(other) > highest) [heaviest, highest] = [other, this.#load(other)];
    }
    const newest = heaviest?.running.at(-1);
    if (heaviest && newest) this.#release(heaviest, newest);
    return newest;
  }

  #startWaiting(first?: Lane): void {
    for (
      let lane = first ?? this.#lightest();
      lane && this.#running.tenant.total < MOST_RUNNING;
      lane = this.#lightest()
    ) {
      const [from, place] = [lane, new AbortController()];
      this.#waiting.add(lane.tenant, -1);
      const work = lane.waiting.shift()?.(place.signal);
      if (work) {
        lane.running.push(place);
        this.#count(lane, 1);
      }
      this.#lanes.delete(lane.key);
      if (lane.waiting.length + lane.running.length > 0) this.#lanes.set(lane.key, lane);
      void work?.then(() => {
        if (place.signal.aborted) return;
        this.#release(from, place);
        this.#startWaiting();
      });
    }
  }

  #release(lane: Lane, place: AbortController): void {
    lane.running.splice(lane.running.indexOf(place), 1);
    this.#count(lane, -1);
    if (lane.waiting.length + lane.running.length === 0) this.#lanes.delete(lane.key);
  }

  #count({ tenant, registry }: Lane, change: number): void {
    this.#running.tenant.add(tenant, change);
    this.#running.registry.add(registry, change);
  }

  /** Of the lanes that have waiting jobs, the first with the lowest load. */
  #lightest(): Lane | undefined {
    let lightest: Lane | undefined;
    for (const lane of this.#lanes.values()) {
      if (lane.waiting.length > 0 && (!lightest || this.#load(lane) < this.#load(lightest))) lightest = lane;
    }
    return lightest;
  }
}
