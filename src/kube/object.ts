import { asLabels, asName, asObject, asString, type JsonObject, type Labels } from './json.js';

const OPENSHIFT = 'machineconfiguration.openshift.io';

/** The kinds that we read, with their API groups. A kind of the same name in another group is ignored. */
const GROUPS = {
  RuntimeClass: 'node.k8s.io',
  PinnedImageSet: OPENSHIFT,
  MachineConfigPool: OPENSHIFT,
  MachineConfigNode: OPENSHIFT,
  ImageDigestMirrorSet: 'config.openshift.io',
  ImageTagMirrorSet: 'config.openshift.io',
  ImageContentSourcePolicy: 'operator.openshift.io',
  Event: '',
  Node: '',
  Namespace: '',
  Pod: '',
  ReplicationController: '',
  Deployment: 'apps',
  StatefulSet: 'apps',
  DaemonSet: 'apps',
  ReplicaSet: 'apps',
  Job: 'batch',
  CronJob: 'batch',
} as const;

export type Kind = keyof typeof GROUPS;

export const KINDS = Object.keys(GROUPS) as readonly Kind[];

function isKind(name: string): name is Kind {
  return Object.hasOwn(GROUPS, name);
}

export function groupOf(kind: Kind): string {
  return GROUPS[kind];
}

export function knownKind(group: string, kind: string): Kind | undefined {
  return isKind(kind) && GROUPS[kind] === group ? kind : undefined;
}

export function kindOf(object: JsonObject): Kind | undefined {
  const apiVersion = asString(object.apiVersion) ?? '';
  return knownKind(apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/'))), asString(object.kind) ?? '');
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
