// The JSON documents of the OCI image spec, and Docker's equivalents.
import type { Layer } from '../images/pinned.js';
import type { Variant } from '../images/facts.js';
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';

const INDEX_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
];
const IMAGE_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
];
const CONFIG_TYPES = ['application/vnd.oci.image.config.v1+json', 'application/vnd.docker.container.image.v1+json'];

export const MANIFEST_TYPES = [...INDEX_TYPES, ...IMAGE_TYPES].join(', ');

export interface IndexEntry {
  readonly digest: string;
  /** Undefined where only the entry's own manifest can say: it is an index, or gives no platform. */
  readonly variant: Variant | undefined;
}

/** An index entry's `platform` and an image's config have these fields in common. */
export function variantOf(digest: string, platform: JsonObject, layers?: readonly Layer[]): Variant {
  const { os, architecture, 'os.version': osVersion } = platform;
  return { digest, os: asText(os), architecture: asText(architecture), osVersion: asName(osVersion), layers };
}

function isAttestation({ platform, annotations }: JsonObject): boolean {
  return (
    asObject(platform).os === 'unknown' || asObject(annotations)['vnd.docker.reference.type'] === 'attestation-manifest'
  );
}

export function entriesOf(index: JsonObject): IndexEntry[] {
  return asList(index.manifests)
    .map(asObject)
    .filter((entry) => !isAttestation(entry))
    .map((entry) => {
      const digest = asText(entry.digest);
      const platform = asObject(entry.platform);
      const isPlain = asName(platform.os) !== undefined && !INDEX_TYPES.includes(asText(entry.mediaType));
      return { digest, variant: isPlain ? variantOf(digest, platform) : undefined };
    });
}

export function layersOf(manifest: JsonObject): Layer[] {
  return asList(manifest.layers)
    .map(asObject)
    .map(({ digest, size }) => ({ digest: asText(digest), size: typeof size === 'number' ? size : 0 }));
}

/** Undefined for an artifact that is no container image, such as a chart or a signature. */
export function configDigestOf(manifest: JsonObject): string | undefined {
  const { mediaType, digest } = asObject(manifest.config);
  return CONFIG_TYPES.includes(asText(mediaType)) ? asText(digest) : undefined;
}
