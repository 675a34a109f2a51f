// What OpenShift's PinnedImageSet CRD can hold, and what its operator asks of a node's disk.
import { formatName, type Reference } from './reference.js';

export const MOST_PINNED_IMAGES = 500;
const LONGEST_REFERENCE = 447;
const LONGEST_NAMESPACE = 61;
const DIGEST_LENGTH = '@sha256:'.length + 64;

/** Says why the CRD refuses a name that is valid elsewhere, and how to fix it. */
export function unsupportedName(reference: Reference): string | undefined {
  const { host = '', repository } = reference;
  const [, domain = '', port] = /^(.*?)(?::(\d+))?$/s.exec(host) ?? [];
  const namespaces = repository.split('/').slice(0, -1);
  const [namespace = ''] = namespaces;
  if (formatName(reference).length + DIGEST_LENGTH > LONGEST_REFERENCE) {
    return `is over ${LONGEST_REFERENCE} characters. Mirror the image under a shorter name`;
  }
  if (!domain.includes('.')) return "has a host without a dot. Use the registry's full DNS name";
  if (port !== undefined && !/^\d{2,5}$/.test(port)) return 'has a port that is not 2 to 5 digits. Use another port';
  if (namespaces.length > 1) return 'has nested namespaces. Mirror the image to host/namespace/name';
  if (namespace.includes('.') || namespace.length > LONGEST_NAMESPACE) {
    return `has a namespace with a dot or over ${LONGEST_NAMESPACE} characters. Mirror the image to a plainer one`;
  }
  return undefined;
}

/** Whether a name passes the CRD's own validation. Some names pass it although no runtime can pull them. */
export function passesCrd(text: string): boolean {
  return (
    text.length <= LONGEST_REFERENCE &&
    /^(?:[A-Za-z0-9-]+\.)+[A-Za-z0-9-]+(?::\d{2,5})?\/(?:[\w-]{0,61}\/)?[\w.-]*@sha256:[a-f0-9]{64}$/.test(text)
  );
}

export interface Layer {
  readonly digest: string;
  /** The compressed size, in bytes. */
  readonly size: number;
  readonly mediaType?: string | undefined;
}

/** The bytes that these layers take. A layer that several images share counts once. */
export function totalSize(layers: readonly Layer[]): number {
  return [...new Map(layers.map(({ digest, size }) => [digest, size])).values()].reduce((sum, size) => sum + size, 0);
}

/** Whether layers fit a disk, by the machine-config daemon's estimate that they double in size when unpacked. */
export function fitsDisk(compressed: number, allocatable: number, reserve: number): boolean {
  return 2 * compressed < allocatable - reserve;
}
