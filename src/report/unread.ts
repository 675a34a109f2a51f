// Recognises the objects that make pods although their kind is not one that we read.
import { asList, asName, asObject, asText, isObject, type JsonObject } from '../kube/json.js';
import type { Path } from '../kube/path.js';

/** The kinds that install a chart or a folder of manifests. */
const RELEASE_KINDS = new Set([
  'HelmRelease.helm.toolkit.fluxcd.io',
  'HelmRelease.helm.fluxcd.io',
  'Application.argoproj.io',
  'ApplicationSet.argoproj.io',
  'HelmChart.helm.cattle.io',
  'Release.helm.crossplane.io',
]);

/** Kubernetes' own groups, in which we read every kind that makes pods, and the groups of policy engines. */
const PODLESS_GROUP = /^[^.]*$|(?:^|\.)(?:k8s\.io|kyverno\.io|gatekeeper\.sh|kubewarden\.io|jspolicy\.com)$/;

/** The keys under which Kubernetes, Tekton and Argo Workflows keep a container, or a list of them. */
const CONTAINER_KEYS = new Set(['containers', 'initContainers', 'steps', 'sidecars', 'container', 'script']);

export interface UnreadPods {
  /** The field that shows that the object makes pods. */
  readonly path: Path;
  /** The object installs a chart or a folder of manifests, so its pods are written somewhere else. */
  readonly isRelease: boolean;
  /** The paths of its whole pod templates, as `workloads` in the configuration takes them. */
  readonly templates: readonly string[];
}

export interface Field {
  readonly path: Path;
  readonly value: unknown;
}

/** Each field and list item in a value, at any depth. */
export function* fieldsIn(value: unknown, path: Path = []): Generator<Field> {
  for (const [step, inner] of Array.isArray(value) ? value.entries() : Object.entries(asObject(value))) {
    const field = { path: [...path, step], value: inner as unknown };
    yield field;
    if (typeof inner === 'object') yield* fieldsIn(inner, field.path);
  }
}

/** The fields that the object's author wrote for its controller. */
export function ownFieldsOf(object: JsonObject): Field[] {
  return [...fieldsIn({ ...object, metadata: undefined, status: undefined })];
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce((inner, step) => (typeof step === 'number' ? asList(inner)[step] : asObject(inner)[step]), value);
}

export function apiGroupOf(object: JsonObject): string {
  return asText(object.apiVersion).replace(/\/?[^/]*$/, '');
}

/** As kubectl names a kind: `Ingress.networking.k8s.io`, or `Secret` in the core group. */
export function qualifiedKindOf(object: JsonObject): string {
  return [asText(object.kind), apiGroupOf(object)].filter(Boolean).join('.');
}

/** Whether Flux, a shell or a template engine has yet to replace part of the text. */
export function hasPlaceholder(text: string): boolean {
  return text.includes('${') || text.includes('{{');
}

/** The class that a field names. Argo CD also writes a chart's value as a `name` and a `value`. */
export function classNamedBy({ path, value }: Field): { path: Path; name: string } | undefined {
  const isParameter = isObject(value) && /(?:^|\.)runtimeClassName$/.test(asText(value.name));
  const name = asName(isParameter ? value.value : path.at(-1) === 'runtimeClassName' && value);
  return name === undefined ? undefined : { path: isParameter ? [...path, 'value'] : path, name };
}

function holdsContainers({ path, value }: Field): boolean {
  if (!CONTAINER_KEYS.has(String(path.at(-1)))) return false;
  return (isObject(value) ? [value] : asList(value)).some((container) => asName(asObject(container).image));
}

/** The path of the pod template around a list of containers, if the list is in one. */
function templateAround({ path }: Field): string[] {
  const steps = path.slice(0, -2);
  const isPlain = steps.every((step) => typeof step === 'number' || /^\w+$/.test(step));
  if (steps.length === 0 || !isPlain || path.slice(-2).join() !== 'spec,containers') return [];
  return [steps.map((step, index) => (typeof step === 'number' ? '[]' : index > 0 ? `.${step}` : step)).join('')];
}

/** A ResourceSet holds templates of any objects, often as one text, so only its words can say what it makes. */
function isRelease(object: JsonObject): boolean {
  const kind = qualifiedKindOf(object);
  if (kind !== 'ResourceSet.fluxcd.controlplane.io') return RELEASE_KINDS.has(kind);
  return /containers|HelmRelease|Kustomization/.test(JSON.stringify({ ...asObject(object.spec), dependsOn: [] }));
}

/**
 * Says whether an object of a kind that we do not read makes pods. It does if it is a release, or if it plainly holds a
 * pod's containers or names a RuntimeClass. A policy does not, although it may hold patterns of both.
 */
export function unreadPodsOf(object: JsonObject): UnreadPods | undefined {
  if (isRelease(object)) return { path: ['spec'], isRelease: true, templates: [] };
  if (PODLESS_GROUP.test(apiGroupOf(object)) || asText(object.kind).endsWith('Policy')) return undefined;
  const fields = ownFieldsOf(object);
  const containers = fields.filter(holdsContainers);
  const path = (containers[0] ?? fields.find(classNamedBy))?.path;
  return path && { path, isRelease: false, templates: [...new Set(containers.flatMap(templateAround))] };
}
