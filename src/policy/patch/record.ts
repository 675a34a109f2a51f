// The annotation runtimefit.dev/placement. Pods outlive releases, so its format may only grow.
import {
  asLabels,
  asList,
  asObject,
  asString,
  asText,
  parseJson,
  type JsonObject,
  type Labels,
} from '../../kube/json.js';
import { ARCH_LABEL, BUILD_LABEL, PLACEMENT_ANNOTATION } from '../../kube/names.js';
import { PARTS, addedSelector, type Expression, type Part, type Placement } from '../placement/placement.js';

/** Anybody can write the annotation, so this holds only constraints of the kinds that we add. */
export interface PlacementRecord {
  readonly nodeSelector: Labels;
  readonly expressions: readonly Expression[];
  /** The evidence for each part that was added. */
  readonly from: Labels;
}

export const PLACEMENT_KEYS: readonly string[] = Object.values(PARTS);

/** Ours are a few hundred characters long. */
const LONGEST_RECORD = 4096;

export function readRecord(annotations: JsonObject): PlacementRecord | undefined {
  const text = asString(annotations[PLACEMENT_ANNOTATION]);
  if (text === undefined || text.length > LONGEST_RECORD) return undefined;
  const parsed = parseJson(text);
  if (parsed === undefined) return undefined;
  const record = asObject(parsed);
  const expressions = [
    { key: ARCH_LABEL, operator: 'In', values: asList(record.architectures).map(asText) },
    { key: BUILD_LABEL, operator: 'NotIn', values: asList(record.excludedBuilds).map(asText) },
  ];
  return {
    nodeSelector: new Map([...asLabels(record.nodeSelector)].filter(([key]) => PLACEMENT_KEYS.includes(key))),
    expressions: expressions.filter(({ values }) => values.length > 0),
    from: asLabels(record.from),
  };
}

export function writeRecord(placement: Placement): string {
  const from: Partial<Record<Part, string>> = {};
  const lists: Partial<Record<Part, readonly string[]>> = {};
  for (const { part, source, operator, values } of placement.additions) {
    from[part] = source;
    if (operator !== 'selector') lists[part] = values;
  }
  return JSON.stringify({
    nodeSelector: addedSelector(placement),
    architectures: lists.architecture,
    excludedBuilds: lists.build,
    from,
  });
}

/** The record says that an image's manifest decided some part of the placement. */
export function restsOnImages(record: PlacementRecord | undefined): boolean {
  return [...(record?.from.values() ?? [])].includes('image');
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
