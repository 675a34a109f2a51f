import type { Review } from './review.js';

/** A request that gets an HTTP error rather than a verdict, so that the webhook entry's failure policy decides. */
export class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}

/** A request whose body is past a limit. `head` is the review without its objects, if that much could be read. */
export class OverLimit extends Refusal {
  constructor(
    statusCode: number,
    message: string,
    readonly head: Review | undefined,
  ) {
    super(statusCode, message);
  }
}
