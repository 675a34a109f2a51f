import { rules } from '../policy/rules/index.js';

/** The configuration file as written. A section left empty is null. */
export interface ConfigFile {
  mode?: 'enforce' | 'audit';
  rules?: Record<string, 'deny' | 'warn' | 'off' | false> | null;
  handlers?: { allowed?: string[] | null } | null;
  windows?: {
    handlers?: Record<string, { build?: string | number; isolation?: 'process' | 'hyperv' } | null> | null;
    releases?: Record<string, string> | null;
  } | null;
  images?: { registries?: string[] | null; wait?: string | number } | null;
  pods?: {
    scope?: 'class' | 'windows' | 'all';
    placement?: 'auto' | 'exact' | 'compatible';
    handlerAnnotations?: Record<string, string[]> | null;
  } | null;
  pinnedImages?: { reserve?: string | number } | null;
}

const section = (properties: object): object => ({ type: ['object', 'null'], additionalProperties: false, properties });
const mapOf = (values: object): object => ({ type: ['object', 'null'], additionalProperties: values });
const glob = { type: 'string', minLength: 1, maxLength: 253 };

/** The chart's values.schema.json embeds this schema. scripts/chart-schema.js copies it there. */
export const configSchema: object = section({
  mode: { enum: ['enforce', 'audit'] },
  // kubectl and Helm read an unquoted `off` as false.
  rules: section(Object.fromEntries(rules.map(({ id }) => [id, { enum: ['deny', 'warn', 'off', false] }]))),
  handlers: section({ allowed: { type: ['array', 'null'], items: glob } }),
  windows: section({
    handlers: mapOf(section({ build: { type: ['string', 'integer'] }, isolation: { enum: ['process', 'hyperv'] } })),
    releases: mapOf({ type: 'string' }),
  }),
  pods: section({
    scope: { enum: ['class', 'windows', 'all'] },
    placement: { enum: ['auto', 'exact', 'compatible'] },
    handlerAnnotations: mapOf({ type: 'array', items: glob }),
  }),
  images: section({ registries: { type: ['array', 'null'], items: glob }, wait: { type: ['string', 'number'] } }),
  pinnedImages: section({ reserve: { type: ['string', 'number'] } }),
});
