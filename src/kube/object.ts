import { asLabels, asName, asObject, asString, type JsonObject, type Labels } from './json.js';
import { KINDS as ALL_KINDS, declarationOf, knownKind, type Declared, type Kind } from './kinds.js';

export { groupOf, knownKind, type Kind } from './kinds.js';

/** The kinds of Kubernetes and OpenShift whose names no add-on is likely to share. */
export const KINDS = ALL_KINDS.filter((kind) => !declarationOf(kind).mayBeHidden);

/** The kind of an object, or of a reference to one. Give the configuration to have its `workloads` recognised. */
export function kindOf(object: JsonObject, declared?: Declared): Kind | undefined {
  const apiVersion = asString(object.apiVersion) ?? '';
  const group = apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
  return knownKind(group, asString(object.kind) ?? '', declared);
}

export function nameOf(object: JsonObject): string {
  const metadata = asObject(object.metadata);
  return asName(metadata.name) ?? asName(metadata.generateName) ?? '';
}

export function namespaceOf(object: JsonObject): string | undefined {
  return asName(asObject(object.metadata).namespace);
}

export function labelsOf(object: JsonObject): Labels {
  return asLabels(asObject(object.metadata).labels);
}

export function isBeingDeleted(object: JsonObject): boolean {
  return asName(asObject(object.metadata).deletionTimestamp) !== undefined;
}

/** The kinds with which an OpenShift cluster names mirrors of registries. */
export const MIRROR_KINDS = ['ImageDigestMirrorSet', 'ImageTagMirrorSet', 'ImageContentSourcePolicy'] as const;
