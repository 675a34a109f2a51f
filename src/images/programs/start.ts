// The fields of a container that decide which file of its image is run.
import { asList, asName, asObject, asText, type JsonObject } from '../../kube/json.js';

/** Linux takes no longer path, so the rest of a word cannot matter. */
const LONGEST_PATH = 4096;

/** A reference such as `$(NAME)` stays in a value where the manifest does not say what it stands for. */
export interface Start {
  readonly command: readonly string[];
  readonly args: readonly string[];
  readonly workingDir: string | undefined;
  /** The `PATH` in the container's `env`, which replaces the image's. */
  readonly searchPath: string | undefined;
  /** The paths at which volumes hide the image's files. */
  readonly mounts: readonly string[];
}

export function startOf(container: JsonObject): Start {
  const variables = new Map<string, string>();
  for (const { name, value, valueFrom } of asList(container.env).map(asObject)) {
    variables.set(asText(name), valueFrom ? `$(${asText(name)})` : asText(value).slice(0, LONGEST_PATH));
  }
  const expanded = (word: unknown): string =>
    asText(word)
      .slice(0, LONGEST_PATH)
      .replace(/(?<!\$)\$\(([^$)]*)\)/g, (reference, name: string) => variables.get(name) ?? reference)
      .slice(0, LONGEST_PATH);
  return {
    command: asList(container.command).map(expanded),
    args: asList(container.args).map(expanded),
    workingDir: asName(container.workingDir),
    searchPath: variables.get('PATH'),
    mounts: asList(container.volumeMounts).flatMap((mount) => asName(asObject(mount).mountPath) ?? []),
  };
}

/** The fewest fields of a container from which `startOf` reads the same. They leave out the rest of `env`. */
export function startFieldsOf(container: JsonObject): JsonObject {
  const { searchPath, mounts, ...fields } = startOf(container);
  const env = searchPath === undefined ? [] : [{ name: 'PATH', value: searchPath }];
  return { ...fields, env, volumeMounts: mounts.map((mountPath) => ({ mountPath })) };
}
