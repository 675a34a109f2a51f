import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { program } from '#dist/cli/program.js';
import { rules } from '#dist/index.js';
import { ROOT } from './support/process.js';
import { RULE_EXAMPLES } from './support/rule-examples.js';
import { findingsOf } from './support/rule-findings.js';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const docs = readdirSync(join(ROOT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...docs.map((name) => `docs/${name}`)];

await t.test('each rule has an example that fails as the page says, and a fix that passes', async (t) => {
  t.strictSame(
    RULE_EXAMPLES.map(({ rule, action }) => `${rule} ${action}`).sort(),
    rules.map(({ id, defaultAction }) => `${id} ${defaultAction}`).sort(),
  );
  for (const { rule, action, message, failing, fixed } of RULE_EXAMPLES) {
    // The example of a rule that is off by default turns it on.
    const shown = failing.config?.rules?.[rule] ?? action;
    t.strictSame(await findingsOf(failing, rule), [`${shown} ${message}`], rule);
    t.strictSame(await findingsOf(fixed, rule), [], `${rule}, fixed`);
  }
});

await t.test('every flag is in the manual', async (t) => {
  const flags = program('runtimefit', () => {}).commands.flatMap(({ options }) => options.map(({ long }) => long));
  const manual = PAGES.map(read).join();
  t.strictSame(
    flags.filter((flag) => !manual.includes(flag)),
    [],
  );
});

const anchorsOf = (page) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

await t.test('every link leads to a file, and to a heading in it', async (t) => {
  for (const page of PAGES) {
    const links = [...read(page).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)];
    const isBroken = ([, target, anchor]) => {
      const file = target ? join(dirname(page), target) : page;
      return !existsSync(join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    };
    t.strictSame(
      links.filter(isBroken).map(([link]) => link),
      [],
      page,
    );
  }
});
