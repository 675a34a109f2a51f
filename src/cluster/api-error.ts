import { InputError } from '../text/errors.js';

/** `status` is undefined where the API server did not answer. */
export class ApiError extends InputError {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status ?? 0);
}
