/** Thrown when a decision would cost more than its budget. */
export class OverBudget extends Error {}

/** A step is about one comparison of a label. This many take a few tens of milliseconds at most. */
export const STEPS_PER_DECISION = 600_000;

/**
 * The work that one decision may still do. The server judges one request at a time, so a costly pod would delay all
 * others. Work is counted rather than timed, so that a pod gets the same answer on a busy machine as on an idle one.
 */
export class Budget {
  #left: number;

  constructor(steps: number = STEPS_PER_DECISION) {
    this.#left = steps;
  }

  /** Call it before the work, so that work which is too costly never starts. */
  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw new OverBudget('the pod is too costly to judge');
  }
}
