// Shares the server's look-ups between tenants and registries, so that none can take them all.

/** How many look-ups may run at once. A lane is one tenant's look-ups at one registry. */
export const MOST_RUNNING = { lane: 4, tenant: 12, registry: 16, all: 64 };
export const MOST_WAITING = { tenant: 256, all: 2048 };

/** Starts the work, or returns undefined if it has started already. The promise never rejects. */
export type Job = () => Promise<void> | undefined;

interface Lane {
  readonly key: string;
  readonly tenant: string;
  readonly registry: string;
  readonly jobs: Job[];
}

/** Counts by name, and forgets a name when its count is back at zero. */
class Tally {
  readonly #counts = new Map<string, number>();
  total = 0;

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
  /** The lanes that have waiting jobs. The lane that was served longest ago comes first. */
  readonly #lanes = new Map<string, Lane>();
  readonly #waiting = new Tally();
  readonly #running = { lane: new Tally(), tenant: new Tally(), registry: new Tally() };

  /** Returns false if the queue is full. A job that can start at once is always taken, and so is a tenant's first. */
  add(tenant: string, registry: string, job: Job): boolean {
    const key = `${tenant} ${registry}`;
    const lane = this.#lanes.get(key) ?? { key, tenant, registry, jobs: [] };
    if (this.#hasRoom(lane)) {
      this.#run(lane, job);
      return true;
    }
    const waiting = this.#waiting.of(tenant);
    if (waiting >= MOST_WAITING.tenant || (waiting > 0 && this.#waiting.total >= MOST_WAITING.all)) return false;
    lane.jobs.push(job);
    this.#lanes.set(key, lane);
    this.#waiting.add(tenant, 1);
    return true;
  }

  #hasRoom({ key, tenant, registry }: Lane): boolean {
    const running = this.#running;
    return (
      running.lane.of(key) < MOST_RUNNING.lane &&
      running.tenant.of(tenant) < MOST_RUNNING.tenant &&
      running.registry.of(registry) < MOST_RUNNING.registry &&
      running.lane.total < MOST_RUNNING.all
    );
  }

  #run(lane: Lane, job: Job): void {
    const work = job();
    if (!work) return;
    this.#count(lane, 1);
    void work.then(() => {
      this.#count(lane, -1);
      this.#startWaiting();
    });
  }

  #count({ key, tenant, registry }: Lane, change: number): void {
    this.#running.lane.add(key, change);
    this.#running.tenant.add(tenant, change);
    this.#running.registry.add(registry, change);
  }

  #startWaiting(): void {
    for (let lane = this.#next(); lane; lane = this.#next()) {
      const job = lane.jobs.shift();
      this.#waiting.add(lane.tenant, -1);
      this.#lanes.delete(lane.key);
      if (lane.jobs.length > 0) this.#lanes.set(lane.key, lane);
      if (job) this.#run(lane, job);
    }
  }

  /** Of the lanes that have room, the first of those whose tenant has the fewest look-ups running. */
  #next(): Lane | undefined {
    const { tenant: running } = this.#running;
    let next: Lane | undefined;
    for (const lane of this.#lanes.values()) {
      if (this.#hasRoom(lane) && (!next || running.of(lane.tenant) < running.of(next.tenant))) next = lane;
    }
    return next;
  }
}
