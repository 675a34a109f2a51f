// What OpenShift reports about the pulling of PinnedImageSets, in MachineConfigNodes and in a pool's status.
import { asList, asName, asObject, asText, type JsonObject } from './json.js';
import { nameOf } from './object.js';

/** An entry of a MachineConfigNode's `status.pinnedImageSets`. Each number is a `metadata.generation` of the set. */
export interface SetProgress {
  readonly desired: number | undefined;
  readonly current: number | undefined;
  readonly failed: number | undefined;
  readonly error: string;
}

export interface MachineConfigNode {
  /** It has the name of its Node. */
  readonly name: string;
  /** The daemon lists only the sets of the node's primary pool here. */
  readonly sets: ReadonlyMap<string, SetProgress>;
  /** Whether the last attempt to pull the node's sets failed or ran out of time. */
  readonly isDegraded: boolean;
}

export interface PoolProgress {
  /** How many nodes have pulled all their sets, by the operator's count. */
  readonly updated: number | undefined;
  readonly machines: number | undefined;
  /** The message of the PinnedImageSetsDegraded condition, if that condition is true. */
  readonly degraded: string | undefined;
}

function asCount(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

function entriesOf(object: JsonObject, field: string): JsonObject[] {
  return asList(asObject(object.status)[field]).map(asObject);
}

function degradedCondition(object: JsonObject): JsonObject | undefined {
  return entriesOf(object, 'conditions').find(
    ({ type, status }) => type === 'PinnedImageSetsDegraded' && status === 'True',
  );
}

export function generationOf(object: JsonObject): number | undefined {
  return asCount(asObject(object.metadata).generation);
}

export function readConfigNode(object: JsonObject): MachineConfigNode {
  const sets = entriesOf(object, 'pinnedImageSets').map((entry): [string, SetProgress] => [
    asText(entry.name),
    {
      desired: asCount(entry.desiredGeneration),
      current: asCount(entry.currentGeneration),
      failed: asCount(entry.lastFailedGeneration),
      // The v1alpha1 API has a list of errors.
      error: asName(entry.lastFailedGenerationError) ?? asList(entry.lastFailedGenerationErrors).map(asText).join('; '),
    },
  ]);
  return { name: nameOf(object), sets: new Map(sets), isDegraded: degradedCondition(object) !== undefined };
}

export function readPoolProgress(object: JsonObject): PoolProgress {
  const counts = entriesOf(object, 'poolSynchronizersStatus').find(
    ({ poolSynchronizerType }) => poolSynchronizerType === 'PinnedImageSets',
  );
  const condition = degradedCondition(object);
  return {
    updated: asCount(counts?.updatedMachineCount),
    machines: asCount(counts?.machineCount),
    degraded: condition && (asName(condition.message) ?? asText(condition.reason)),
  };
}
