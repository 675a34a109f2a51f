// What to tell a user about a key that the configuration does not have.
import { asObject } from '../kube/json.js';
import { listed, quote } from '../text/quote.js';
import { nearMiss } from '../text/similar.js';
import { configSchema } from './schema.js';

/** Values of the chart that are easily taken for configuration. */
const CHART_VALUES = new Set(['namespaces', 'webhook', 'certificate', 'logLevel', 'replicaCount', 'resources']);

function keysOf(schema: unknown): string[] {
  return Object.keys(asObject(asObject(schema).properties));
}

/** `schema` is that of the mapping in which the key was written. */
export function unknownKeyAdvice(key: string, schema: unknown): string {
  const known = keysOf(schema);
  const isTop = schema === configSchema;
  if (isTop && key === 'config') return "This looks like the chart's values. Give only what is under config";
  const meant = known.find((name) => name.toLowerCase() === key.toLowerCase()) ?? nearMiss(key, known);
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
