// What a registry's reply says.
import { asList, asObject, asText, isObject, parseJson, type JsonObject } from '../../kube/json.js';
import { checkShape } from '../../text/json-shape.js';
import { clip, printable } from '../../text/quote.js';
import { RegistryError, retryAfterMs, type FailureKind, type Reply } from './transport.js';

/** An index of 256 images, each with annotations and an attestation, has under half as many. */
const SHAPE = { values: 20_000, keys: 20_000 };

export function jsonOf(reply: Reply): JsonObject {
  const fault = checkShape(reply.body, SHAPE);
  if (fault) throw new RegistryError(`${reply.url.host} sent a document that ${fault.message}, which is the limit`);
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

function kindsOf(status: number): FailureKind[] {
  if (status === 401 || status === 403) return ['denied'];
  if (status === 429) return ['unavailable', 'limited'];
  return status >= 500 ? ['unavailable'] : [];
}

/** The status of a reply as an error, with the registry's own explanation if it gives one, and then `more`. */
export function errorOf(reply: Reply, more = ''): RegistryError {
  const detail = asText(errorsOf(reply)[0]?.message);
  const message = `${reply.url.host} answered ${reply.status}${detail && `: ${printable(clip(detail))}`}${more}`;
  return new RegistryError(message, kindsOf(reply.status), retryAfterMs(reply));
}
