// The API server refuses an object whose annotations, keys and values together, exceed 256 KiB.
import { asText, type JsonObject } from './json.js';

const MOST_BYTES = 256 * 1024;

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** A character of a JavaScript string takes at most three bytes. */
export function mostBytes(annotations: JsonObject): number {
  let length = 0;
  for (const key in annotations) length += key.length + asText(annotations[key]).length;
  return 3 * length;
}

/** The bytes that may still be added. It is Infinity where there is plainly room for `enough`. */
export function annotationRoom(annotations: JsonObject, enough: number): number {
  if (mostBytes(annotations) + enough <= MOST_BYTES) return Infinity;
  return Object.entries(annotations).reduce((room, [key, value]) => room - byteLength(key + asText(value)), MOST_BYTES);
}
