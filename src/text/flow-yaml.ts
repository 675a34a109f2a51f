import { dump } from 'js-yaml';
import { printable } from './quote.js';

/** One line of YAML, to paste into a manifest. */
export function flowYaml(value: unknown): string {
  return printable(dump(value, { flowLevel: 0, lineWidth: -1, quotingType: '"' }).trimEnd());
}
