import { loadConfig } from '../../config/load.js';
import { rules } from '../../policy/rules/index.js';
import { table } from '../../text/table.js';
import { print, printJson } from '../terminal.js';

export interface RulesOptions {
  readonly config?: string;
  readonly output: 'text' | 'json';
}

export async function listRules(options: RulesOptions): Promise<number> {
  const config = await loadConfig(options.config);
  const entries = rules.map(({ id, defaultAction, summary, readsRegistry = false }) => ({
    id,
    action: config.rules.get(id) ?? defaultAction,
    defaultAction,
    summary,
    readsRegistry,
  }));
  const rows = entries.map(({ id, action, summary, readsRegistry }) => [
    id,
    action,
    readsRegistry ? `${summary} Needs --registry.` : summary,
  ]);
  if (options.output === 'json') printJson({ rules: entries });
  else print(table([['RULE', 'ACTION', 'FINDS'], ...rows]));
  return 0;
}
