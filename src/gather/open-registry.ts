import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isObject, type JsonObject } from '../kube/json.js';
import { readText } from '../manifests/files.js';
import { RegistryClient } from '../registry/client.js';
import { InputError, causeOf } from '../text/errors.js';

export interface RegistryFlags {
  readonly authfile?: string;
  readonly caFile?: string;
  readonly plainHttp?: true;
  /** In seconds. */
  readonly timeout: number;
}

/** What a parser says of a bad file may quote its secrets, so `what` stands in for that. */
async function readAs<T>(file: string, what: string, parse: (text: string) => T): Promise<T> {
  const text = await readText(file).catch((error: unknown) => {
    throw new InputError(`${file}: ${causeOf(error)}`);
  });
  try {
    return parse(text);
  } catch {
    throw new InputError(`${file}: it is not ${what}`);
  }
}

function parseLogins(text: string): JsonObject {
  const value: unknown = JSON.parse(text.trim() || '{}');
  if (!isObject(value)) throw new TypeError('not an object');
  return value;
}

function checkAuthority(pem: string): string {
  new X509Certificate(pem);
  return pem;
}

export async function openRegistry({ authfile, caFile, plainHttp, timeout }: RegistryFlags): Promise<RegistryClient> {
  const usual =
    process.env.REGISTRY_AUTH_FILE || join(process.env.DOCKER_CONFIG || join(homedir(), '.docker'), 'config.json');
  const file = authfile ?? (existsSync(usual) ? usual : undefined);
  return new RegistryClient({
    logins: file === undefined ? {} : await readAs(file, "JSON in the form of Docker's config.json", parseLogins),
    ca: caFile === undefined ? undefined : await readAs(caFile, 'a certificate in PEM form', checkAuthority),
    plainHttp: plainHttp === true,
    timeoutMs: Math.ceil(timeout * 1000),
  });
}
