/** A fault in what the user gave us. Its message is the whole report, so no stack is shown. */
export class InputError extends Error {}

const SYSTEM_CAUSES = new Map([
  ['ENOENT', 'no such file or folder'],
  ['EACCES', 'permission denied'],
  ['EISDIR', 'it is a folder, not a file'],
  ['ECONNREFUSED', 'connection refused'],
  ['ECONNRESET', 'connection reset'],
  ['ENOTFOUND', 'the host name does not resolve'],
  ['EADDRINUSE', 'the address is in use'],
]);

export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** The cause of a failure in one line. */
export function causeOf(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  return SYSTEM_CAUSES.get(codeOf(error) ?? '') ?? message.trim().split('\n', 1).join('');
}
