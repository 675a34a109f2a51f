// OpenShift's mirror objects, merged as its machine-config operator merges them into each node's registries.conf.
import { asList, asObject, asText, isAbsent, type JsonObject } from '../../kube/json.js';
import { nameOf, type Kind } from '../../kube/object.js';
import { InputError } from '../../text/errors.js';
import { printable, quote } from '../../text/quote.js';
import { refuseUnknownKeys } from '../files.js';
import { PrefixTable, checkedScope, type Mirror } from './prefix-table.js';

const LAYOUTS = {
  ImageDigestMirrorSet: { field: 'imageDigestMirrors', serves: 'digest-only' },
  ImageContentSourcePolicy: { field: 'repositoryDigestMirrors', serves: 'digest-only' },
  ImageTagMirrorSet: { field: 'imageTagMirrors', serves: 'tag-only' },
} as const;

export type MirrorKind = keyof typeof LAYOUTS;

export function isMirrorKind(kind: Kind): kind is MirrorKind {
  return Object.hasOwn(LAYOUTS, kind);
}

export interface MirrorObject {
  readonly kind: Kind;
  readonly object: JsonObject;
  readonly file?: string;
}

/** One item of an object's list. */
interface Rule {
  readonly source: string;
  readonly mirrors: readonly string[];
  readonly serves: Mirror['serves'];
  readonly isBlocking: boolean;
}

function listAt(value: unknown, field: string): readonly unknown[] {
  if (isAbsent(value) || Array.isArray(value)) return asList(value);
  throw new InputError(`${field}: ${quote(value)} is not a list. Start each item with "- "`);
}

function rulesOf(kind: MirrorKind, { object, file }: MirrorObject): Rule[] {
  const { field, serves } = LAYOUTS[kind];
  const where = `${file === undefined ? '' : `${file}: `}${kind} ${printable(nameOf(object))}: spec`;
  const spec = asObject(object.spec);
  // An object that the API server holds has passed its schema, which a later OpenShift may extend.
  const isFromFile = file !== undefined;
  if (isFromFile && isAbsent(object.spec))
    throw new InputError(`${where} is missing. List the mirrors in spec.${field}`);
  if (isFromFile) refuseUnknownKeys(spec, [field], where);
  return listAt(spec[field], `${where}.${field}`).map((item, index) => {
    const at = `${where}.${field}[${index}]`;
    const { source, mirrors, mirrorSourcePolicy: policy } = asObject(item);
    const keys = ['source', 'mirrors', ...(kind === 'ImageContentSourcePolicy' ? [] : ['mirrorSourcePolicy'])];
    if (isFromFile) refuseUnknownKeys(asObject(item), keys, at);
    if (!isAbsent(policy) && policy !== 'NeverContactSource' && policy !== 'AllowContactingSource') {
      throw new InputError(
        `${at}.mirrorSourcePolicy: write NeverContactSource or AllowContactingSource, not ${quote(policy)}`,
      );
    }
    const scopeOf = (written: unknown, name: string): string =>
      isFromFile ? checkedScope(written, `${at}.${name}`, name === 'source') : asText(written);
    return {
      source: scopeOf(source, 'source'),
      mirrors: listAt(mirrors, `${at}.mirrors`).map((mirror, place) => scopeOf(mirror, `mirrors[${place}]`)),
      serves,
      isBlocking: policy === 'NeverContactSource',
    };
  });
}

/** One order that agrees with each list, as far as they agree with each other: (B, C) and (A, B) give (A, B, C). */
function merged(lists: readonly (readonly string[])[]): string[] {
  const left = new Set(lists.flat().sort());
  const order: string[] = [];
  const isNext = (mirror: string): boolean => lists.every((list) => !left.has(list[list.indexOf(mirror) - 1] ?? ''));
  for (let waiting = [...left]; waiting.length > 0; waiting = [...left]) {
    const ready = waiting.filter(isNext);
    for (const mirror of ready.length > 0 ? ready : waiting.slice(0, 1)) {
      order.push(mirror);
      left.delete(mirror);
    }
  }
  return order;
}

/** Objects of other kinds are ignored. Of two objects with one kind and name, the later counts. */
export function tableOfMirrorSets(objects: readonly MirrorObject[]): PrefixTable {
  const latest = new Map(objects.map((item) => [`${item.kind}/${nameOf(item.object)}`, item]));
  const bySource = new Map<string, Rule[]>();
  for (const rule of [...latest.values()].flatMap((item) =>
    isMirrorKind(item.kind) ? rulesOf(item.kind, item) : [],
  )) {
    // The operator ignores a rule that names no mirror but its source, and its NeverContactSource with it.
    if (rule.mirrors.every((mirror) => mirror === rule.source)) continue;
    bySource.set(rule.source, [...(bySource.get(rule.source) ?? []), rule]);
  }
  return new PrefixTable(
    [...bySource].map(([prefix, rules]) => ({
      prefix,
      source: { location: '' },
      isBlocked: rules.some(({ isBlocking }) => isBlocking),
      mirrors: (['digest-only', 'tag-only'] as const).flatMap((serves) =>
        merged(rules.filter((rule) => rule.serves === serves).map(({ mirrors }) => mirrors)).map((location) => ({
          location,
          serves,
        })),
      ),
    })),
  );
}
