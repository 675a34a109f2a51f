import type { DeclaredWorkload } from '../policy/config.js';
import type { ConfigFile } from './schema.js';

export function declaredWorkloads(workloads: NonNullable<ConfigFile['workloads']>): DeclaredWorkload[] {
  return workloads.map(({ group, kind, templates }) => ({ group, kind, templates }));
}
