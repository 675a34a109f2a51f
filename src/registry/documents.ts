// The JSON documents of the OCI image spec, and Docker's equivalents.
import type { Layer } from '../images/pinned.js';
import type { Variant } from '../images/facts.js';
import { asList, asName, asObject, asText, type JsonObject } from '../kube/json.js';

const INDEX_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
] as const;
const IMAGE_TYPES = [
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.v2+json',
] as const;
const CONFIG_TYPES = ['application/vnd.oci.image.config.v1+json', 'application/vnd.docker.container.image.v1+json'];

export const MANIFEST_TYPES = [...INDEX_TYPES, ...IMAGE_TYPES].join(', ');

export interface IndexEntry {
  readonly digest: string;
  /** Undefined if the entry is itself an index or gives no platform, so that its manifest has to be read. */
  readonly variant: Variant | undefined;
}

/** Reads a platform. An index entry's `platform` and an image's config have these fields in common. */
export function variantOf(digest: string, platform: JsonObject, layers?: readonly Layer[]): Variant {
  const { os, architecture, variant, 'os.version': osVersion } = platform;
  return {
    digest,
    os: asText(os),
    architecture: asText(architecture),
    variant: asName(variant),
    osVersion: asName(osVersion),
    layers,
  };
}

/** An OCI document may leave out its media type, and the reply's `Content-Type` or the document's shape then tells. */
export function mediaTypeOf(document: JsonObject, contentType: string | undefined): string {
  const types = Array.isArray(document.layers) ? IMAGE_TYPES : INDEX_TYPES;
  const stated = [document.mediaType, contentType?.split(';')[0]];
  return stated.map((type) => types.find((known) => known === type)).find(Boolean) ?? types[0];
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
      const isPlain = asName(platform.os) !== undefined && !INDEX_TYPES.some((type) => type === entry.mediaType);
      return { digest, variant: isPlain ? variantOf(digest, platform) : undefined };
    });
}

export function layersOf(manifest: JsonObject): Layer[] {
  return asList(manifest.layers)
    .map(asObject)
    .map(({ digest, size, mediaType }) => ({
      digest: asText(digest),
      size: typeof size === 'number' ? size : 0,
      mediaType: asName(mediaType),
    }));
}

/** The digest of a manifest's config. It is undefined for an artifact that is not a container image, such as a chart or a signature. */
export function configDigestOf(manifest: JsonObject): string | undefined {
  const { mediaType, digest } = asObject(manifest.config);
  return CONFIG_TYPES.includes(asText(mediaType)) ? asText(digest) : undefined;
}
