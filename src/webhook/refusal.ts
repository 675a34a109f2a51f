/** A request that gets an HTTP error rather than a verdict, so that the entry's failure policy decides. */
export class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}
