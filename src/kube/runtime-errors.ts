// Recognises the errors of container runtimes, as they appear in a pod's status and events.

/** How containerd, Docker and CRI-O say that they have no handler of some name. The first group is the name. */
const NO_SUCH_HANDLER = [
  /no runtime for \\?"([\w-]+)\\?" is configured/,
  /RuntimeHandler \\?"([\w-]+)\\?" not supported/,
  /failed to find runtime handler ([\w-]+) from/,
];

/** How containerd says that a handler's shim is not installed. */
const NO_SUCH_SHIM = [
  /binary not installed \\?"containerd-shim-[^":\\]{1,100}\\?"/,
  /invalid custom binary path: [^:]{1,200}: no such file or directory/,
];

/** How a program that is not installed fails to start. It may be the OCI runtime, but it may also be a CNI plugin. */
const NO_SUCH_PROGRAM = [
  /fork\/exec [^:]{1,200}: no such file or directory/,
  /exec: \\?"[^"/]{1,100}": executable file not found/,
];

/** How containerd, Docker and CRI-O say that an image index has no entry for the node. */
const NO_SUCH_PLATFORM = [
  /no match for platform/,
  /no matching manifest for \S{1,60}/,
  /no image found in (?:image index|manifest list) for architecture/,
];

const OTHER_WINDOWS_BUILD = [/container operating system does not match the host operating system/i];

function firstMatch(patterns: readonly RegExp[], text: string): RegExpExecArray | undefined {
  for (const pattern of patterns) {
    const match = pattern.exec(text);
    if (match) return match;
  }
  return undefined;
}

/**
 * The words of a sandbox error that blame the handler or its shim, if any do. Network faults raise the same event, and
 * quote the pod's name, so it is not enough that the handler's name occurs in the text.
 */
export function handlerError(text: string, handler: string): string | undefined {
  const missing = firstMatch(NO_SUCH_HANDLER, text);
  if (missing) return missing[1] === handler ? missing[0] : undefined;
  const isOfOciRuntime = text.includes('OCI runtime create failed');
  return firstMatch(isOfOciRuntime ? NO_SUCH_PROGRAM : NO_SUCH_SHIM, text)?.[0];
}

/** The words that say that an image has no variant for the node, if the text has any. */
export function platformError(text: string): string | undefined {
  return firstMatch(NO_SUCH_PLATFORM, text)?.[0];
}

/** The words that say that the kernel cannot run a file, if the text has any. crun and the shells give them a capital. */
export function programError(text: string): string | undefined {
  return /exec format error/i.exec(text)?.[0];
}

/** The words that say that a container is built for another Windows build than the node's, if the text has any. */
export function windowsBuildError(text: string): string | undefined {
  return firstMatch(OTHER_WINDOWS_BUILD, text)?.[0];
}

/** Whether a sandbox failed for its network, which says nothing about its handler. */
export function isNetworkError(text: string): boolean {
  return /failed to (?:setup network for sandbox|create pod network sandbox|set up sandbox container)/.test(text);
}
