// The annotation runtimefit.dev/placement. Pods outlive releases, so its format may only grow.
import { asLabels, asList, asObject, asString, asText, type JsonObject, type Labels } from '../../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../../kube/names.js';

export interface PlacementRecord {
  readonly nodeSelector: Labels;
  readonly excludedBuilds: readonly string[];
}

/** Ours are a few hundred characters, and anybody can write an annotation. */
const LONGEST_RECORD = 4096;

export function readRecord(annotations: JsonObject): PlacementRecord | undefined {
  const text = asString(annotations[PLACEMENT_ANNOTATION]);
  if (text === undefined || text.length > LONGEST_RECORD) return undefined;
  try {
    const { nodeSelector, excludedBuilds } = asObject(JSON.parse(text));
    return { nodeSelector: asLabels(nodeSelector), excludedBuilds: asList(excludedBuilds).map(asText) };
  } catch {
    return undefined;
  }
}

export function writeRecord(
  nodeSelector: Readonly<Record<string, string>>,
  excludedBuilds: readonly string[] | undefined,
  from: { readonly os: string | undefined; readonly build: string | undefined },
): string {
  return JSON.stringify({ nodeSelector, excludedBuilds, from });
}
