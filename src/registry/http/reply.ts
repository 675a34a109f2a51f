// What a registry's reply says.
import { asList, asObject, asText, isObject, parseJson, type JsonObject } from '../../kube/json.js';
import { clip, printable } from '../../text/quote.js';
import { RegistryError, type Reply } from './transport.js';

export function jsonOf(reply: Reply): JsonObject {
  const value = parseJson(reply.body.toString());
  if (!isObject(value)) throw new RegistryError(`${reply.url.host} did not answer as a registry does, with JSON`);
  return value;
}

function errorsOf(reply: Reply): JsonObject[] {
  return asList(asObject(parseJson(reply.body.toString())).errors).map(asObject);
}

/**
 * Whether the registry lacks what was asked for. The distribution spec requires only the status 404, and some
 * registries give another status with the message "Not Found". containers/image accepts both.
 */
export function saysMissing(reply: Reply): boolean {
  if (reply.status === 404) return true;
  if (reply.status < 400 || reply.status >= 500) return false;
  return errorsOf(reply).some(({ code, message }) => code === 'MANIFEST_UNKNOWN' || /not found/i.test(asText(message)));
}

/** The status of a reply, with the registry's own explanation if it gives one. */
export function describeReply(reply: Reply): string {
  const detail = asText(errorsOf(reply)[0]?.message);
  return `${reply.url.host} answered ${reply.status}${detail && `: ${printable(clip(detail))}`}`;
}
