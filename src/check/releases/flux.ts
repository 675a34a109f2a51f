// Reads Flux's objects as its helm-controller and source-controller do.
import { createHash } from 'node:crypto';
import { asList, asName, asObject, asString, asText, at, type JsonObject } from '../../kube/json.js';
import { nameOf } from '../../kube/object.js';
import { fieldsIn } from '../../report/unread.js';
import { quote } from '../../text/quote.js';
import { PIPE_IT, Unreadable, refusePodChanges } from './release.js';
import type { Folder, Installation, Parameter, Release, RemoteChart } from './release.js';
import type { ReleaseScope } from './scope.js';
import { literal, mergeValues, parseValues } from './values.js';

const SOURCES = 'source.toolkit.fluxcd.io';

function releaseName(object: JsonObject): string {
  const { releaseName, targetNamespace } = asObject(object.spec);
  const name = asName(releaseName) ?? [asName(targetNamespace), nameOf(object)].filter(Boolean).join('-');
  return name.length <= 53
    ? name
    : `${name.slice(0, 40)}-${createHash('sha256').update(name).digest('hex').slice(0, 12)}`;
}

function findSource(reference: JsonObject, scope: ReleaseScope, namespace?: string): JsonObject | undefined {
  const { kind, name } = reference;
  return scope.find(`${asText(kind)}.${SOURCES}`, asText(name), asName(reference.namespace) ?? namespace);
}

function sourceSpec(reference: JsonObject, scope: ReleaseScope, namespace?: string): JsonObject {
  const source = findSource(reference, scope, namespace);
  if (source) return asObject(source.spec);
  const which = `the ${asText(reference.kind)} ${quote(reference.name)}`;
  throw new Unreadable('source-missing', `${which} is not in the input. Check its file together with this one`);
}

function unsupportedSource({ kind }: JsonObject): Unreadable {
  return new Unreadable(
    'unsupported',
    `check does not read charts from a source of the kind ${quote(kind)}. ${PIPE_IT}`,
  );
}

/** A digest takes precedence over a range of versions, and that over a tag. */
function ociChart(spec: JsonObject): RemoteChart {
  const { digest, semver, tag } = asObject(spec.ref);
  const version = digest ? undefined : asName(asText(semver));
  const suffix = digest ? `@${asText(digest)}` : version ? '' : `:${asText(tag) || 'latest'}`;
  return { url: asText(spec.url) + suffix, version, plainHttp: spec.insecure === true };
}

/** `spec` is that of a HelmChart, or of the template for one in a HelmRelease. */
async function chartIn(
  spec: JsonObject,
  scope: ReleaseScope,
  namespace?: string,
): Promise<Pick<Release, 'chart' | 'defaults'>> {
  const reference = asObject(spec.sourceRef);
  const paths = [...(asName(spec.valuesFile) ? ['values.yaml', spec.valuesFile] : []), ...asList(spec.valuesFiles)];
  const files = paths.map((path) => ({ path: asText(path), isOptional: spec.ignoreMissingValuesFiles === true }));
  if (reference.kind === 'GitRepository') {
    const url = asName(at(findSource(reference, scope, namespace), ['spec', 'url']));
    const chart = scope.chartIn(await scope.folderAt(url, asText(spec.chart)));
    return { chart, defaults: files.map((file) => ({ ...file, tree: chart.tree })) };
  }
  if (reference.kind !== 'HelmRepository') throw unsupportedSource(reference);
  const { url, insecure } = sourceSpec(reference, scope, namespace);
  const version = asName(asText(spec.version));
  return {
    chart: { url: asText(url), name: asText(spec.chart), version, plainHttp: insecure === true },
    defaults: files,
  };
}

async function chartOf(spec: JsonObject, scope: ReleaseScope): Promise<Pick<Release, 'chart' | 'defaults'>> {
  if (!spec.chartRef) return chartIn(asObject(at(spec, ['chart', 'spec'])), scope);
  const reference = asObject(spec.chartRef);
  if (reference.kind === 'OCIRepository') return { chart: ociChart(sourceSpec(reference, scope)) };
  if (reference.kind !== 'HelmChart') throw unsupportedSource(reference);
  return chartIn(sourceSpec(reference, scope), scope, asName(reference.namespace));
}

/** The text that an entry of `valuesFrom` refers to. It is undefined for an optional one that the input lacks. */
function referencedText(reference: JsonObject, where: string, scope: ReleaseScope): string | undefined {
  const key = asName(reference.valuesKey) ?? 'values.yaml';
  const isSecret = reference.kind === 'Secret';
  const holder = scope.find(isSecret ? 'Secret' : 'ConfigMap', asText(reference.name));
  const [data, stringData] = ['data', 'stringData'].map((field) => asString(at(holder, [field, key])));
  if ((stringData ?? data)?.startsWith('ENC[')) {
    throw new Unreadable('values-missing', `${where} is encrypted. Decrypt it before the check`);
  }
  const text = isSecret ? (stringData ?? (data && Buffer.from(data, 'base64').toString())) : data;
  if (text !== undefined || reference.optional === true) return text;
  const lack = holder
    ? `has no key ${quote(key)}. Add the key`
    : 'is not in the input. Add a file that stands in for it';
  throw new Unreadable('values-missing', `${where}, which holds some of its values, ${lack}`);
}

function parameterOf(name: string, text: string, isLiteral: boolean): Parameter {
  if (isLiteral) return { name, value: literal(text), isString: true };
  const isQuoted = /^(["']).*\1$/s.test(text);
  return { name, value: isQuoted ? text.replace(/^["']+|["']+$/g, '') : text, isString: isQuoted };
}

/** The entries of `valuesFrom` apply in order, and then `values`. An entry with a `targetPath` overrides `values` too. */
function valuesOf(spec: JsonObject, scope: ReleaseScope): Pick<Release, 'values' | 'parameters' | 'secrets'> {
  const own = asObject(spec.values);
  const layers: JsonObject[] = [];
  const secrets: string[] = [];
  let parameters: Parameter[] = [];
  for (const reference of asList(spec.valuesFrom).map(asObject)) {
    const where = `the ${reference.kind === 'Secret' ? 'Secret' : 'ConfigMap'} ${quote(reference.name)}`;
    const text = referencedText(reference, where, scope);
    if (text === undefined) continue;
    const target = asName(reference.targetPath);
    const layer = target === undefined ? parseValues(text, where) : {};
    const isSetBy = (values: JsonObject, { name }: Parameter): boolean => at(values, name.split('.')) !== undefined;
    parameters = parameters.filter((each) => each.name !== target && (isSetBy(own, each) || !isSetBy(layer, each)));
    if (target === undefined) layers.push(layer);
    else parameters.push(parameterOf(target, text, reference.literal === true));
    if (reference.kind !== 'Secret') continue;
    secrets.push(text.replace(/^["'\s]+|["'\s]+$/g, ''), ...Array.from(fieldsIn(layer), ({ value }) => asText(value)));
  }
  return { values: mergeValues(...layers, own), parameters, secrets };
}

export function helmRelease(object: JsonObject, scope: ReleaseScope): Installation[] {
  const spec = asObject(object.spec);
  const install = asObject(spec.install);
  const read = async (): Promise<Release> => {
    const chart = await chartOf(spec, scope);
    if (asList(spec.postRenderers).length > 0) {
      throw new Unreadable('unsupported', `check does not apply its postRenderers. ${PIPE_IT}`);
    }
    return {
      ...chart,
      ...valuesOf(spec, scope),
      name: releaseName(object),
      namespace: asName(spec.targetNamespace) ?? scope.namespace,
      switches: {
        'skip-tests': at(spec, ['test', 'enable']) !== true,
        'no-hooks': install.disableHooks === true && at(spec, ['upgrade', 'disableHooks']) === true,
        'skip-schema-validation': install.disableSchemaValidation === true,
      },
    };
  };
  return [{ path: ['spec', spec.chartRef ? 'chartRef' : 'chart'], valuesPath: ['spec', 'values'], read }];
}

/** An artifact or a bucket is usually built from this repository, in a layout that we cannot know, so only Git counts. */
export function kustomization(object: JsonObject, scope: ReleaseScope): Installation[] {
  const { sourceRef, path, images, patches } = asObject(object.spec);
  if (asObject(sourceRef).kind !== 'GitRepository') return [];
  const url = asName(at(findSource(asObject(sourceRef), scope), ['spec', 'url']));
  const read = async (): Promise<Folder> => {
    const folder = await scope.folderAt(url, asText(path));
    // Its `components` usually add objects, whose files are judged where they are.
    refusePodChanges({ images, patches });
    return folder;
  };
  return [{ path: ['spec', 'path'], valuesPath: ['spec', 'path'], read }];
}
