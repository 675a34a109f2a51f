import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { program } from '#dist/cli/program.js';
import { decide, fieldOf, rules } from '#dist/index.js';
import { readState } from '#dist/manifests/read.js';
import { validate } from '#dist/policy/decide.js';
import { contextOf } from './support/judge.js';
import { ROOT } from './support/process.js';
import { RULE_EXAMPLES } from './support/rule-examples.js';

const read = (file) => readFileSync(join(ROOT, file), 'utf8');
const docs = readdirSync(join(ROOT, 'docs'), { recursive: true }).filter((name) => name.endsWith('.md'));
const PAGES = ['README.md', ...docs.map((name) => `docs/${name}`)];
const cluster = (await readState([join(ROOT, 'examples/cluster')])).map(({ object }) => object);

const holding = (os, osVersion, size) => ({
  found: true,
  variants: [{ os, architecture: 'amd64', osVersion, layers: [{ digest: 'layer', size }] }],
});
/** What the page says that its registry holds. */
const images = {
  'registry.example.com/shop/legacy:v3': holding('windows', '10.0.17763.6', 1),
  [`registry.example.com/shop/api@sha256:${'0'.repeat(64)}`]: { found: false },
  [`registry.example.com/shop/model@sha256:${'f3'.repeat(32)}`]: holding('linux', undefined, 50 * 2 ** 30),
};

/** The last object is the one under review. */
function findingsOf({ objects, config }, rule) {
  const object = objects.at(-1);
  const oldObject = cluster.find(
    ({ kind, metadata }) => kind === object.kind && metadata.name === object.metadata.name,
  );
  const context = contextOf({ state: [...cluster, ...objects], config, images });
  return (rule === 'pod-unpatched' ? validate : decide)({ object, oldObject }, context).findings.map(
    (finding) => `${finding.action} ${fieldOf(finding.path)}: ${finding.message} (runtimefit/${finding.rule})`,
  );
}

await t.test('each rule has an example that fails as the page says, and a fix that passes', async (t) => {
  t.strictSame(
    RULE_EXAMPLES.map(({ rule, action }) => `${rule} ${action}`).sort(),
    rules.map(({ id, defaultAction }) => `${id} ${defaultAction}`).sort(),
  );
  for (const { rule, action, message, failing, fixed } of RULE_EXAMPLES) {
    t.strictSame(findingsOf(failing, rule), [`${action} ${message}`], rule);
    t.strictSame(findingsOf(fixed, rule), [], `${rule}, fixed`);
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

await t.test('every link leads to a file', async (t) => {
  for (const page of PAGES) {
    const targets = [...read(page).matchAll(/\]\(([\w./-]+)(?:#[\w-]+)?\)/g)].map(([, target]) => target);
    t.strictSame(
      targets.filter((target) => !existsSync(join(ROOT, dirname(page), target))),
      [],
      page,
    );
  }
});
