// Downloads a manifest or a config, and verifies it against its digest.
import { createHash } from 'node:crypto';
import type { Layer } from '../images/pinned.js';
import { isSha256 } from '../images/reference.js';
import type { JsonObject } from '../kube/json.js';
import { quote } from '../text/quote.js';
import { MANIFEST_TYPES, configDigestOf, entriesOf, layersOf, mediaTypeOf, type IndexEntry } from './documents.js';
import { errorOf, jsonOf, saysMissing } from './http/reply.js';
import { RegistryError, type Call } from './http/transport.js';
import type { Repository } from './repository.js';

/** This counts the entries of nested indexes too, since each may cost a request. */
export const MOST_ENTRIES = 256;
export const DEEPEST_INDEX = 3;

/** A manifest is held while its parts are read, so only what is needed of it is kept. */
export interface Document {
  readonly digest: string;
  /** The length of the reply, in bytes. */
  readonly size: number;
  readonly mediaType?: string;
  /** Only an index has these. */
  readonly entries?: readonly IndexEntry[];
  readonly layers?: readonly Layer[] | undefined;
  readonly configDigest?: string | undefined;
  /** The content of a config. */
  readonly config?: JsonObject;
}

export interface DocumentName {
  readonly type: 'manifests' | 'blobs';
  /** A tag or a digest. */
  readonly id: string;
}

/** Gives undefined if the repository has no such document. */
export type Download = (repository: Repository, name: DocumentName, call: Call) => Promise<Document | undefined>;

/** A digest goes into a URL, and into the set that `pin` writes. */
export function checkDigest({ host }: Repository, digest: string): void {
  if (!isSha256(digest)) throw new RegistryError(`${host} names a part by ${quote(digest)}, not by a sha256 digest`);
}

export function wrongContent({ host }: Repository, digest: string): RegistryError {
  return new RegistryError(`${host} sent content that does not match the digest ${digest}`);
}

export function tooManyEntries({ host }: Repository): RegistryError {
  return new RegistryError(`${host} sent an index past ${MOST_ENTRIES} entries or ${DEEPEST_INDEX} levels`);
}

export const download: Download = async (repository, { type, id }, call) => {
  const reply = await repository.send(`${type}/${id}`, { ...call, accept: type === 'blobs' ? '*/*' : MANIFEST_TYPES });
  if (saysMissing(reply)) return undefined;
  if (reply.status !== 200) throw errorOf(reply);
  const content = jsonOf(reply);
  // This comes first, since schema 1 is hashed without its signatures and would be reported as a wrong digest.
  if (type === 'manifests' && (content.schemaVersion === 1 || !Array.isArray(content.layers ?? content.manifests))) {
    throw new RegistryError(`${repository.host} sent neither an index nor a schema 2 manifest. Push the image again`);
  }
  const digest = `sha256:${createHash('sha256').update(reply.body).digest('hex')}`;
  const promised = isSha256(id) ? id : (reply.header('docker-content-digest') ?? '');
  if (isSha256(promised) && promised !== digest) throw wrongContent(repository, promised);
  const size = reply.body.length;
  if (type === 'blobs') return { digest, size, config: content };

  const mediaType = mediaTypeOf(content, reply.header('content-type'));
  if (Array.isArray(content.layers)) {
    const configDigest = configDigestOf(content);
    if (configDigest !== undefined) checkDigest(repository, configDigest);
    return { digest, size, mediaType, layers: layersOf(content), configDigest };
  }
  const entries = entriesOf(content);
  if (entries.length > MOST_ENTRIES) throw tooManyEntries(repository);
  for (const entry of entries) checkDigest(repository, entry.digest);
  return { digest, size, mediaType, entries };
};
