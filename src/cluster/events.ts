// The body of a watch: one event in JSON on each line.
import type { IncomingMessage } from 'node:http';
import { asObject, asText, type JsonObject } from '../kube/json.js';
import { clip, printable } from '../text/quote.js';
import { ApiError } from './api-error.js';

export function resourceVersionOf(object: JsonObject): string {
  return asText(asObject(object.metadata).resourceVersion);
}

/** Passes on OPENED and then each event, until `isLast` says to stop. It returns that last event's object. */
export async function readEvents(
  response: IncomingMessage,
  isAlive: () => void,
  isLast: (type: string, object: JsonObject) => boolean,
): Promise<JsonObject | undefined> {
  isLast('OPENED', {});
  let rest = '';
  for await (const chunk of response.setEncoding('utf8') as AsyncIterable<string>) {
    isAlive();
    const lines = chunk.split('\n');
    lines[0] = rest + (lines[0] ?? '');
    rest = lines.pop() ?? '';
    for (const line of lines) {
      const event = asObject(JSON.parse(line));
      const object = asObject(event.object);
      if (event.type === 'ERROR') {
        const detail = printable(clip(asText(object.message), 400));
        throw new ApiError(`the watch ended: ${detail}`, Number(object.code), object);
      }
      if (isLast(asText(event.type), object)) return object;
    }
  }
  return undefined;
}
