// What to tell a user about a key that the configuration does not have.
import { distance } from 'fastest-levenshtein';
import { asObject } from '../kube/json.js';
import { listed, quote } from '../text/quote.js';
import { configSchema } from './schema.js';

/** Values of the chart that are easily taken for configuration. */
const CHART_VALUES = new Set(['namespaces', 'webhook', 'certificate', 'logLevel', 'replicaCount', 'resources']);

function keysOf(schema: unknown): string[] {
  return Object.keys(asObject(asObject(schema).properties));
}

/** The known key that is the fewest edits away, if it is near enough to be what was meant. */
function nearKey(key: string, known: readonly string[]): string | undefined {
  const edits = (name: string): number => distance(key.slice(0, 64).toLowerCase(), name.toLowerCase());
  return known.filter((name) => edits(name) <= Math.max(2, name.length / 4)).sort((a, b) => edits(a) - edits(b))[0];
}

/** `schema` is that of the mapping in which the key was written. */
export function unknownKeyAdvice(key: string, schema: unknown): string {
  const known = keysOf(schema);
  const isTop = schema === configSchema;
  if (isTop && key === 'config') return "This looks like the chart's values. Give only what is under config";
  const meant = nearKey(key, known);
  if (meant !== undefined) return `The nearest known one is ${quote(meant)}`;
  if (isTop && CHART_VALUES.has(key))
    return 'It is a value of the Helm chart. Set it there, beside config and not under it';
  const [section] =
    Object.entries(asObject(asObject(configSchema).properties)).find(([, inner]) => keysOf(inner).includes(key)) ?? [];
  if (section !== undefined) return `Write it under ${section}`;
  return known.length > 8
    ? '`runtimefit rules` lists the rule ids'
    : `The keys here are ${listed(known, known.length)}`;
}
