// The annotation runtimefit.dev/placement. Pods outlive releases, so its format may only grow.
import { asLabels, asList, asName, asObject, asString, asText, parseJson, type JsonObject } from '../../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../../kube/names.js';
import type { Evidence } from '../needs/inability.js';
import { PARTS, type Addition, type Part } from '../placement/claims.js';
import { EXCLUSION_LABELS } from '../placement/handlers.js';
import { addedSelector, type Expression, type Preference } from '../placement/placement.js';

/** Anybody can write the annotation, so this holds only constraints of the kinds that we add. */
export interface PlacementRecord extends Preference {
  readonly additions: readonly Addition[];
  /** The label of each `NotIn` that was added for the handler. The values would make the annotation too long. */
  readonly excludedBy: readonly string[];
}

export const PLACEMENT_KEYS: readonly string[] = Object.values(PARTS);

/** Ours are a few hundred characters long. Version 0.1.0 ignores a longer one too. */
export const LONGEST_RECORD = 4096;

export function readRecord(annotations: JsonObject): PlacementRecord | undefined {
  const text = asString(annotations[PLACEMENT_ANNOTATION]);
  if (text === undefined || text.length > LONGEST_RECORD) return undefined;
  const parsed = parseJson(text);
  if (parsed === undefined) return undefined;
  const record = asObject(parsed);
  const selector = asLabels(record.nodeSelector);
  const addition = (part: Part, operator: Addition['operator'], values: unknown): Addition => {
    // The evidence is only ever compared with the words that we write.
    const source = asText(asObject(record.from)[part]) as Evidence;
    return { part, source, operator, values: asList(values).map(asText) };
  };
  const selected = (part: Part): Addition =>
    addition(part, 'selector', selector.has(PARTS[part]) && [selector.get(PARTS[part])]);
  const additions = [
    selected('os'),
    selected('architecture'),
    addition('architecture', 'In', record.architectures),
    selected('build'),
    addition('build', 'NotIn', record.excludedBuilds),
  ];
  return {
    additions: additions.filter(({ values }) => values.length > 0),
    excludedBy: asList(record.excludedBy)
      .map(asText)
      .filter((key) => EXCLUSION_LABELS.includes(key)),
    tolerates: asName(record.tolerates),
    prefers: asName(record.prefers),
  };
}

export function writeRecord({ additions, excludedBy, tolerates, prefers }: PlacementRecord): string {
  const from: Partial<Record<Part, string>> = {};
  const lists: Partial<Record<Part, readonly string[]>> = {};
  for (const { part, source, operator, values } of additions) {
    from[part] = source;
    if (operator !== 'selector') lists[part] = values;
  }
  return JSON.stringify({
    nodeSelector: addedSelector({ additions }),
    architectures: lists.architecture,
    excludedBuilds: lists.build,
    from,
    excludedBy: excludedBy.length > 0 ? excludedBy : undefined,
    tolerates,
    prefers,
  });
}

/** The record says that an image's manifest decided some part of the placement. */
export function restsOnImages(record: PlacementRecord | undefined): boolean {
  return record?.additions.some(({ source }) => source === 'image') ?? false;
}

/** Whether a requirement in a manifest is this one of ours. */
export function isExpression(written: unknown, { key, operator, values }: Expression): boolean {
  const requirement = asObject(written);
  const listed = asList(requirement.values);
  return (
    requirement.key === key &&
    requirement.operator === operator &&
    listed.length === values.length &&
    values.every((value, index) => listed[index] === value)
  );
}
