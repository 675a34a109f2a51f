import { asName, isObject } from '../../../kube/json.js';
import type { Path } from '../../../kube/path.js';
import { quote } from '../../../text/quote.js';
import type { Fault } from '../../rule.js';

/** The faults in the shape of a list whose entries must be `{name}`, each name once. It reads only `most` entries. */
export function* namedListFaults(list: unknown, path: Path, noun: string, most: number): Generator<Fault> {
  const form = `"- name: <${noun}>"`;
  const fault = (steps: Path, value: string, message: string): Fault => ({
    path: [...path, ...steps],
    value,
    message,
    refused: true,
  });
  if (!Array.isArray(list)) {
    yield fault([], quote(list), `must be a list, not ${quote(list)}. Write each entry as ${form}`);
    return;
  }
  const entries: readonly unknown[] = list;
  if (entries.length > most) {
    const fix = noun === 'image' ? 'Run `runtimefit pin` on the set to split it' : 'Merge some of the sets';
    yield fault([], `${entries.length} entries`, `has ${entries.length} entries, and the limit is ${most}. ${fix}`);
  }
  const seen = new Map<string, number>();
  for (const [index, entry] of entries.slice(0, most).entries()) {
    if (!isObject(entry)) {
      yield fault([index], quote(entry), `must be an object, not ${quote(entry)}. Write it as ${form}`);
      continue;
    }
    const name = asName(entry.name);
    const stray = Object.keys(entry).find((key) => key !== 'name');
    if (stray !== undefined) {
      yield fault([index], `key ${stray}`, `has the unknown key ${quote(stray)}. An entry is only ${form}`);
    } else if (name === undefined) {
      yield fault([index, 'name'], quote(entry.name), `must be text, not ${quote(entry.name)}. Write it as ${form}`);
    } else if (seen.has(name)) {
      yield fault([index, 'name'], name, `${quote(name)} is already entry ${seen.get(name) ?? 0}. Remove one of them`);
    } else seen.set(name, index);
  }
}
