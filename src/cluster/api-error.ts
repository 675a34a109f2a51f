import { asName, asText, type JsonObject } from '../kube/json.js';
import { InputError } from '../text/errors.js';

/** A request to the API server that failed. */
export class ApiError extends InputError {
  /** The Status object's reason, such as `Forbidden` or `AlreadyExists`. */
  readonly reason: string | undefined;
  /** The API server's own message, whole and unescaped. It is empty if the API server gave none. */
  readonly detail: string;

  /**
   * @param status The HTTP status. It is undefined if the API server did not answer.
   * @param body The Status object that the API server answered with.
   * @param retryAfterMs How long the API server asked us to wait before we try again.
   */
  constructor(
    message: string,
    readonly status?: number,
    readonly body: JsonObject = {},
    readonly retryAfterMs?: number,
  ) {
    super(message);
    this.reason = asName(body.reason);
    this.detail = asText(body.message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status ?? 0);
}
