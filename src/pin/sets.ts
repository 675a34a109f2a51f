// The PinnedImageSets that `pin` writes.
import { dump } from 'js-yaml';
import { MOST_PINNED_IMAGES } from '../images/pinned.js';
import { asLabels, asName, asObject, type JsonObject } from '../kube/json.js';
import { ROLE_LABEL, isDnsSubdomain, isLabelValue } from '../kube/names.js';
import { groupOf, labelsOf, nameOf } from '../kube/object.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { formatComment } from '../gather/sets/comments.js';
import type { Pin } from './resolve.js';

export interface Header {
  readonly apiVersion: string;
  readonly kind: 'PinnedImageSet';
  readonly metadata: {
    readonly name: string;
    readonly labels: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
}

export interface NamingFlags {
  readonly name?: string;
  readonly role?: string;
  readonly pool?: string;
}

/** Where the input has just one set, the output keeps its version, name, labels and annotations. */
export function headerOf(sets: readonly JsonObject[], flags: NamingFlags): Header {
  const old = (sets.length === 1 && sets[0]) || {};
  const labels = new Map(labelsOf(old));
  const annotations = new Map(asLabels(asObject(old.metadata).annotations));
  annotations.delete('kubectl.kubernetes.io/last-applied-configuration');
  const name = flags.name ?? asName(nameOf(old));
  const role = flags.role ?? labels.get(ROLE_LABEL) ?? flags.pool;
  if (name === undefined) throw new InputError('give the set a name with --name');
  if (role === undefined)
    throw new InputError('give --role, such as worker. A pool takes only the sets that are labelled with its role');
  if (!isDnsSubdomain(name)) {
    throw new InputError(`${quote(name)} cannot name a set. Give --name lower-case letters, digits, "-" and "."`);
  }
  if (!isLabelValue(role)) throw new InputError(`${quote(role)} cannot be a label's value. Give --role a pool's role`);
  return {
    apiVersion: asName(old.apiVersion) ?? `${groupOf('PinnedImageSet')}/v1`,
    kind: 'PinnedImageSet',
    metadata: {
      name,
      labels: Object.fromEntries(labels.set(ROLE_LABEL, role)),
      ...(annotations.size > 0 && { annotations: Object.fromEntries(annotations) }),
    },
  };
}

export interface PinnedSet {
  readonly header: Header;
  readonly pins: readonly Pin[];
}

/** Divides the images among sets of 500. The first keeps the plain name, so that it replaces an earlier, smaller set. */
export function splitSets(header: Header, pins: readonly Pin[]): PinnedSet[] {
  return Array.from({ length: Math.ceil(pins.length / MOST_PINNED_IMAGES) }, (_, index) => {
    const name = header.metadata.name + (index === 0 ? '' : `-${index + 1}`);
    if (!isDnsSubdomain(name))
      throw new InputError('the name leaves no room to number the sets. Give a shorter --name');
    return {
      header: { ...header, metadata: { ...header.metadata, name } },
      pins: pins.slice(index * MOST_PINNED_IMAGES, (index + 1) * MOST_PINNED_IMAGES),
    };
  });
}

export function setsAsYaml(sets: readonly PinnedSet[]): string[] {
  return sets.flatMap(({ header, pins }, index) => [
    ...(index === 0 ? [] : ['---']),
    `${dump(header, { lineWidth: -1 })}spec:\n  pinnedImages:`,
    ...pins.map(({ name, comment }) => `    - name: ${name}${formatComment(comment)}`),
  ]);
}

export function objectOf({ header, pins }: PinnedSet): JsonObject {
  return { ...header, spec: { pinnedImages: pins.map(({ name }) => ({ name })) } };
}

export function setsAsJson(sets: readonly PinnedSet[]): unknown {
  const items = sets.map(objectOf);
  return items.length === 1 ? items[0] : { apiVersion: 'v1', kind: 'List', items };
}
