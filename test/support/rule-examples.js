// The examples in docs/rules.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { ROOT } from './process.js';

/** One side of a diff: its objects, and the configuration if it has a document without a kind. */
function sideOf(diff, dropped) {
  const lines = diff.split('\n').filter((line) => !line.startsWith(dropped));
  const documents = loadAll(lines.map((line) => line.slice(1)).join('\n'));
  return { objects: documents.filter(({ kind }) => kind), config: documents.find(({ kind }) => !kind) };
}

const SECTION = /^## (\S+)\n\nDefault: (\w+)\.[^]*?```diff\n([^]*?)```\n\n```text\n(.*)\n```/gm;

const FOLDER = join(ROOT, 'docs/rules');
const PAGES = readdirSync(FOLDER).map((name) => readFileSync(join(FOLDER, name), 'utf8'));

export const RULE_EXAMPLES = [...PAGES.join('\n').matchAll(SECTION)].map(([, rule, action, diff, message]) => ({
  rule,
  action,
  message,
  failing: sideOf(diff, '+'),
  fixed: sideOf(diff, '-'),
}));
