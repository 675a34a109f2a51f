// What a registry's reply says.
import { asList, asObject, asText, isObject, type JsonObject } from '../kube/json.js';
import { clip } from '../text/quote.js';
import { RegistryError, type Reply } from './transport.js';

const NOT_THERE = new Set(['MANIFEST_UNKNOWN', 'NAME_UNKNOWN', 'NOT_FOUND']);

function parse({ body }: Reply): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    return undefined;
  }
}

export function jsonOf(reply: Reply): JsonObject {
  const value = parse(reply);
  if (!isObject(value)) throw new RegistryError(`${reply.url.host} did not answer as a registry does, with JSON`);
  return value;
}

function errorsOf(reply: Reply): JsonObject[] {
  return asList(asObject(parse(reply)).errors).map(asObject);
}

/** A bare 404 may come from a proxy or a web server, so only the registry's own word counts. */
export function saysMissing(reply: Reply): boolean {
  return reply.status === 404 && errorsOf(reply).some(({ code }) => NOT_THERE.has(asText(code)));
}

export function refusalOf(reply: Reply, fix = ''): RegistryError {
  const detail = asText(errorsOf(reply)[0]?.message);
  return new RegistryError(`${reply.url.host} answered ${reply.status}${detail && `: ${clip(detail)}`}${fix}`);
}
