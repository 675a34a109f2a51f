// Says why pods were not read, for the objects that we never try to render.
import { dirname } from 'node:path';
import { asObject, asText, type JsonObject } from '../kube/json.js';
import { readText } from '../manifests/files.js';
import { parseDocuments } from '../manifests/yaml.js';
import type { UnreadPart, UnreadWorkload } from '../policy/subjects/unread.js';
import {
  apiGroupOf,
  classNamedBy,
  fieldsIn,
  hasPlaceholder,
  qualifiedKindOf,
  type Field,
  type UnreadPods,
} from '../report/unread.js';
import { flowYaml } from '../text/flow-yaml.js';
import { clip, printable } from '../text/quote.js';
import type { UnreadObject } from './batch.js';
import { PIPE_IT } from './releases/release.js';

export function classesAmong(fields: Iterable<Field>): UnreadWorkload['classes'] {
  return [...fields].flatMap((field) => classNamedBy(field) ?? []).filter(({ name }) => !hasPlaceholder(name));
}

function fixFor(object: JsonObject, { isRelease, templates }: UnreadPods): string {
  const kind = asText(object.kind);
  if (isRelease) return PIPE_IT;
  if (templates.length === 0)
    return 'It has no whole pod template, so let `runtimefit audit` judge its pods, and allow this warning';
  const entry = flowYaml({ group: apiGroupOf(object), kind, templates });
  return `Add ${printable(clip(entry, 500))} to "workloads" in the configuration`;
}

export function unreadKind(object: JsonObject, pods: UnreadPods): UnreadPart {
  const kind = printable(clip(qualifiedKindOf(object)));
  const explanation = `check does not ${pods.isRelease ? 'render' : 'read'} the kind ${kind}. ${fixFor(object, pods)}`;
  return { path: pods.path, reason: 'kind', explanation };
}

/**
 * A kustomization on which kustomize failed only because it has `helmCharts`, itself or in a base. We do not pass
 * --enable-helm, with which kustomize would download charts and write them into the repository.
 */
export async function unreadHelmCharts(file: string, error: string): Promise<UnreadObject | undefined> {
  if (!error.includes('must specify --enable-helm')) return undefined;
  const [document] = parseDocuments(await readText(file));
  if (!document || 'error' in document) return undefined;
  const fields = asObject(document.value);
  const fix = 'Pipe `kubectl kustomize --enable-helm` into `runtimefit check -`, and allow this warning';
  return {
    object: { ...fields, kind: 'Kustomization', metadata: { name: dirname(file), ...asObject(fields.metadata) } },
    file,
    home: file,
    source: document.text,
    lineOf: (path) => document.lineOf(path),
    parts: [{ path: ['helmCharts'], reason: 'unsupported', explanation: `check does not render helmCharts. ${fix}` }],
    classes: classesAmong(fieldsIn(fields.helmCharts, ['helmCharts'])),
  };
}
