import type { Cloud } from '../policy/config.js';
import { rules } from '../policy/rules/index.js';

/** The configuration file as written. A section left empty is null. */
export interface ConfigFile {
  mode?: 'enforce' | 'audit' | 'no-webhook';
  rules?: Record<string, 'deny' | 'warn' | 'off' | false> | null;
  handlers?: { allowed?: string[] | null } | null;
  windows?: {
    handlers?: Record<string, { build?: string | number; isolation?: 'process' | 'hyperv' } | null> | null;
    releases?: Record<string, string> | null;
  } | null;
  images?: { registries?: string[] | null; wait?: string | number; identities?: Record<string, Cloud> | null } | null;
  pods?: {
    scope?: 'class' | 'windows' | 'all';
    placement?: 'auto' | 'exact' | 'compatible';
    handlerAnnotations?: Record<string, string[]> | null;
    narrow?: 'when-needed' | 'always';
    placeByHandler?: boolean;
    preferArchitecture?: string | null;
  } | null;
  nodePools?:
    | {
        name: string;
        labels: Record<string, string>;
        taints?: { key: string; value?: string; effect: string }[] | null;
      }[]
    | null;
  workloads?: { group: string; kind: string; templates: string[] }[] | null;
  pinnedImages?: { reserve?: string | number } | null;
}

const section = (properties: object): object => ({ type: ['object', 'null'], additionalProperties: false, properties });
const mapOf = (values: object): object => ({ type: ['object', 'null'], additionalProperties: values });
const listOf = (required: string[], properties: object): object => ({
  type: ['array', 'null'],
  items: { type: 'object', additionalProperties: false, required, properties },
});
const text = { type: 'string' };
const glob = { type: 'string', minLength: 1, maxLength: 253 };

/** The chart's values.schema.json embeds this schema. scripts/chart-schema.js copies it there. */
export const configSchema: object = section({
  mode: { enum: ['enforce', 'audit', 'no-webhook'] },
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
    narrow: { enum: ['when-needed', 'always'] },
    placeByHandler: { type: 'boolean' },
    preferArchitecture: { enum: ['amd64', 'arm64', 'ppc64le', 's390x', 'riscv64', null] },
  }),
  nodePools: listOf(['name', 'labels'], {
    name: text,
    labels: { type: 'object', additionalProperties: text },
    taints: listOf(['key', 'effect'], {
      key: text,
      value: text,
      effect: { enum: ['NoSchedule', 'PreferNoSchedule', 'NoExecute'] },
    }),
  }),
  workloads: listOf(['group', 'kind', 'templates'], {
    group: text,
    kind: text,
    templates: { type: 'array', minItems: 1, items: text },
  }),
  images: section({
    registries: { type: ['array', 'null'], items: glob },
    wait: { type: ['string', 'number'] },
    identities: mapOf({ enum: ['aws', 'azure', 'google'] }),
  }),
  pinnedImages: section({ reserve: { type: ['string', 'number'] } }),
});
