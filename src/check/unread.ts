// Says why the pods of an object of another kind were not read, where that object is not a release that we can render.
import { asText, type JsonObject } from '../kube/json.js';
import type { UnreadPart, UnreadWorkload } from '../policy/rules/manifests/workload-unread.js';
import {
  apiGroupOf,
  classNamedBy,
  hasPlaceholder,
  qualifiedKindOf,
  type Field,
  type UnreadPods,
} from '../report/unread.js';
import { flowYaml } from '../text/flow-yaml.js';
import { clip, printable } from '../text/quote.js';
import { PIPE_IT } from './releases/release.js';

export function classesAmong(fields: Iterable<Field>): UnreadWorkload['classes'] {
  return [...fields].flatMap((field) => classNamedBy(field) ?? []).filter(({ name }) => !hasPlaceholder(name));
}

function fixFor(object: JsonObject, { isRelease, templates }: UnreadPods): string {
  const kind = asText(object.kind);
  if (kind === 'ApplicationSet') return 'Pipe `argocd appset generate FILE -o yaml` into `runtimefit check - --render`';
  if (isRelease) return PIPE_IT;
  if (templates.length === 0)
    return 'It has no whole pod template, so use `runtimefit audit` on the pods that it makes';
  const entry = flowYaml({ group: apiGroupOf(object), kind, templates });
  return `Add ${printable(clip(entry, 500))} to "workloads" in the configuration`;
}

export function unreadKind(object: JsonObject, pods: UnreadPods): UnreadPart {
  const kind = printable(clip(qualifiedKindOf(object)));
  const explanation = `check does not ${pods.isRelease ? 'render' : 'read'} the kind ${kind}. ${fixFor(object, pods)}`;
  return { path: pods.path, reason: 'kind', explanation };
}
