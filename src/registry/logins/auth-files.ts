// The files and Secrets that hold logins. No message here may quote their content.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { asList, asObject, asString, isObject, parseJson, type JsonObject } from '../../kube/json.js';
import { parseDocuments } from '../../manifests/yaml.js';
import { InputError } from '../../text/errors.js';

const SECRET_KEYS = ['.dockerconfigjson', '.dockercfg'];

/** The files that Docker and Podman write when a user logs in, as far as they exist. */
export function usualAuthFiles(env: NodeJS.ProcessEnv = process.env, home: string = homedir()): string[] {
  const files = env.REGISTRY_AUTH_FILE
    ? [env.REGISTRY_AUTH_FILE]
    : [
        join(env.DOCKER_CONFIG || join(home, '.docker'), 'config.json'),
        env.XDG_RUNTIME_DIR
          ? join(env.XDG_RUNTIME_DIR, 'containers/auth.json')
          : `/run/containers/${process.getuid?.() ?? 0}/auth.json`,
        join(env.XDG_CONFIG_HOME || join(home, '.config'), 'containers/auth.json'),
        join(home, '.dockercfg'),
      ];
  return files.filter((file) => existsSync(file));
}

/** A `.dockercfg` is what config.json has under `auths`. */
function asDockerConfig(value: JsonObject): JsonObject {
  const isDockercfg = Object.values(value).some((entry) => asString(asObject(entry).auth ?? asObject(entry).username));
  return isDockercfg && value.auths === undefined ? { auths: value } : value;
}

/**
 * The logins in a pull Secret, or undefined if it has none. A tenant may have written the Secret, so any credential
 * helper that it names is left out and never run.
 */
export function loginsOfSecret({ data, stringData }: JsonObject): JsonObject | undefined {
  for (const key of SECRET_KEYS) {
    const decoded = new TextDecoder().decode(Buffer.from(asString(asObject(data)[key]) ?? '', 'base64'));
    const value = parseJson(asString(asObject(stringData)[key]) ?? decoded);
    if (isObject(value)) return { auths: asDockerConfig(value).auths };
  }
  return undefined;
}

/** Reads Docker's config.json, a `.dockercfg`, or pull Secrets in YAML or JSON, into the form of config.json. */
export function parseAuthFile(text: string): JsonObject[] {
  const json = parseJson(text.trim() || '{}');
  if (isObject(json) && json.kind === undefined) return [asDockerConfig(json)];
  const documents = json ? [json] : [...parseDocuments(text)].map((read) => ('value' in read ? read.value : undefined));
  const objects = documents.flatMap((value) => (asObject(value).items ? asList(asObject(value).items) : [value]));
  const secrets = objects.map(asObject).filter(({ kind }) => kind === 'Secret');
  if (secrets.length === 0 || documents.includes(undefined)) {
    const hint = json ? '' : '. If it is meant to be JSON, remove any comments, ``` lines and trailing commas';
    throw new InputError(`it is not JSON in the form of Docker's config.json, nor a pull Secret${hint}`);
  }
  const configs = secrets.map(loginsOfSecret).filter((config) => config !== undefined);
  if (configs.length > 0) return configs;
  throw new InputError(
    'the Secret has no .dockerconfigjson key that holds JSON. Make one with "kubectl create secret docker-registry"',
  );
}
