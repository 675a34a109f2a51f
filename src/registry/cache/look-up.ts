// One look-up of the server, from the moment that a pod needs it until it ends.
import type { FairQueue, Job } from './fair-queue.js';

export class LookUp {
  /** Once a request has waited for it in vain, only a pod that is still to be placed waits for it again. */
  isLate = false;
  readonly done: Promise<void>;
  #finish!: () => void;
  #state: 'waiting' | 'running' | 'over' = 'waiting';
  /** The namespaces that need it. Each of them queues it, so that none waits behind another's backlog. */
  readonly #tenants = new Set<string>();

  /** `work` never rejects. It is started again if it loses its place in the queue. */
  constructor(
    private readonly queue: FairQueue,
    private readonly registry: string,
    private readonly work: (signal: AbortSignal) => Promise<void>,
  ) {
    this.done = new Promise((resolve) => (this.#finish = resolve));
  }

  get isOver(): boolean {
    return this.#state === 'over';
  }

  /** Returns false if the queue has no room for it. */
  join(tenant: string): boolean {
    if (this.#tenants.has(tenant)) return true;
    const isTaken = this.#state === 'running' || this.queue.add(tenant, this.registry, this.#job);
    if (isTaken) this.#tenants.add(tenant);
    return isTaken;
  }

  readonly #job: Job = (signal) => {
    if (this.#state !== 'waiting') return undefined;
    this.#state = 'running';
    signal.addEventListener('abort', () => this.#queueAgain());
    return this.work(signal).then(() => {
      if (!signal.aborted) this.#end();
    });
  };

  #queueAgain(): void {
    if (this.isOver) return;
    this.#state = 'waiting';
    const tenants = [...this.#tenants];
    this.#tenants.clear();
    if (tenants.filter((tenant) => this.join(tenant)).length === 0) this.#end();
  }

  #end(): void {
    this.#state = 'over';
    this.#finish();
  }
}
