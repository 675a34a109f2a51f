// The JSON documents of the OCI image spec, and Docker's equivalents.
import type { Layer } from '../images/pinned.js';
import type { Variant } from '../images/facts.js';
import { asLabels, asList, asName, asObject, asText, type JsonObject, type Labels } from '../kube/json.js';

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

const BUNDLE_LABEL = 'operators.operatorframework.io.bundle.mediatype.v1';
/** A platform is kept for long, so a registry may not fill it with text. Real values have under 20 characters. */
const LONGEST_FIELD = 64;

export interface IndexEntry {
  readonly digest: string;
  readonly hasPlatform: boolean;
  /** Undefined if the entry is itself an index or gives no platform, so that its manifest has to be read. */
  readonly variant: Variant | undefined;
}

/** A slice of a string would keep the whole of it in memory, so text that is too long is replaced. */
function fieldOf(value: unknown): string {
  const text = asText(value);
  return text.length > LONGEST_FIELD ? 'invalid' : text;
}

/** An index entry's `platform` and an image's config have these fields in common. Undefined if they are not given. */
export function variantOf(digest: string, platform: JsonObject, layers?: readonly Layer[]): Variant | undefined {
  const [os, architecture] = [fieldOf(platform.os), fieldOf(platform.architecture)];
  if (os === '' && architecture === '') return undefined;
  const [variant, osVersion] = [asName(fieldOf(platform.variant)), asName(fieldOf(platform['os.version']))];
  return { digest, os, architecture, variant, osVersion, layers };
}

export function labelsIn(config: JsonObject): Labels {
  return asLabels(asObject(config.config).Labels);
}

/** An operator's bundle holds only manifests, and no program of it is ever started. */
export function isBundle(config: JsonObject): boolean {
  return Object.hasOwn(asObject(asObject(config.config).Labels), BUNDLE_LABEL);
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

/** The entries that a node may pull. Of those without a platform, containerd and CRI-O try only the first. */
export function entriesOf(index: JsonObject): IndexEntry[] {
  const entries = asList(index.manifests)
    .map(asObject)
    .filter((entry) => !isAttestation(entry))
    .map((entry) => {
      const digest = asText(entry.digest);
      const variant = variantOf(digest, asObject(entry.platform));
      const isIndex = INDEX_TYPES.some((type) => type === entry.mediaType);
      return { digest, hasPlatform: variant !== undefined, variant: isIndex ? undefined : variant };
    });
  const fallback = entries.find(({ hasPlatform }) => !hasPlatform);
  return entries.filter((entry) => entry.hasPlatform || entry === fallback);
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
