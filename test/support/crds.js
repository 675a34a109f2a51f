// Installs other projects' CRDs: the real ones from ../shared/data, or minimal ones of our own where that is absent.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { DATA } from './needs.js';

const MACHINE_CONFIG = 'machineconfiguration.openshift.io';
const object = (properties, required) => ({
  type: 'object',
  properties,
  required,
  'x-kubernetes-preserve-unknown-fields': true,
});
const listOf = (items, limits) => ({ type: 'array', items, ...limits });
const text = (limits) => ({ type: 'string', ...limits });
const mirrors = (field) => object({ [field]: listOf(object({ source: text(), mirrors: listOf(text()) }, ['source'])) });
const result = object({ policy: text(), result: text({ enum: ['pass', 'fail', 'warn', 'error', 'skip'] }) }, [
  'policy',
]);
const pinnedImage = object({ name: text({ pattern: '@sha256:[0-9a-f]{64}$' }) }, ['name']);

/** For each kind, where its real CRD is, and what our minimal one says. Fields that are not named take any content. */
export const CUSTOM_KINDS = {
  PinnedImageSet: {
    file: 'openshift/pinnedimagesets',
    group: MACHINE_CONFIG,
    hasStatus: false,
    fields: { spec: object({ pinnedImages: listOf(pinnedImage, { minItems: 1, maxItems: 500 }) }, ['pinnedImages']) },
  },
  MachineConfigPool: { file: 'openshift/machineconfigpools', group: MACHINE_CONFIG },
  MachineConfigNode: { file: 'openshift-disconnected/machineconfignodes', group: MACHINE_CONFIG },
  ImageDigestMirrorSet: {
    file: 'openshift-disconnected/imagedigestmirrorsets',
    group: 'config.openshift.io',
    fields: { spec: mirrors('imageDigestMirrors') },
  },
  ImageTagMirrorSet: {
    file: 'openshift-disconnected/imagetagmirrorsets',
    group: 'config.openshift.io',
    fields: { spec: mirrors('imageTagMirrors') },
  },
  ImageContentSourcePolicy: {
    file: 'openshift-disconnected/imagecontentsourcepolicies',
    group: 'operator.openshift.io',
    version: 'v1alpha1',
    fields: { spec: mirrors('repositoryDigestMirrors') },
  },
  Report: {
    file: 'openreports/reports',
    group: 'openreports.io',
    version: 'v1alpha1',
    scope: 'Namespaced',
    hasStatus: false,
    fields: { results: listOf(result) },
  },
  ClusterReport: {
    file: 'openreports/clusterreports',
    group: 'openreports.io',
    version: 'v1alpha1',
    hasStatus: false,
    fields: { results: listOf(result) },
  },
};

export function pluralOf(kind) {
  return `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
}

export function minimalCrd(kind, { group, version = 'v1', scope = 'Cluster', hasStatus = true, fields }) {
  const plural = pluralOf(kind);
  const schema = { openAPIV3Schema: object(fields) };
  const subresources = hasStatus ? { status: {} } : undefined;
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources }],
    },
  };
}

export function realCrd(kind) {
  return load(readFileSync(join(DATA, `${CUSTOM_KINDS[kind].file}.crd.yaml`), 'utf8'));
}

/** API servers before 1.32 lack CEL's `format` library. The CRDs use it only to check the form of some names. */
function withoutFormatRules(key, value) {
  return key === 'x-kubernetes-validations' ? value.filter(({ rule }) => !rule.includes('format.')) : value;
}

export function addCustomKinds(plane, ...kinds) {
  const crds = kinds.map((kind) => (existsSync(DATA) ? realCrd(kind) : minimalCrd(kind, CUSTOM_KINDS[kind])));
  return plane.createCrds(...(plane.minor >= 32 ? crds : JSON.parse(JSON.stringify(crds), withoutFormatRules)));
}
