import t from 'tap';
import { loadConfig } from '#dist/config/load.js';
import { defaultConfig } from '#dist/index.js';
import { tempFile } from '../support/process.js';

const load = (text) => loadConfig(tempFile('c.yaml', text));

await t.test('every key is read', async (t) => {
  const config = await load(`\ufeffmode: audit\r
rules: {handler-unknown: deny, class-mixed-os: off}\r
handlers: {allowed: [runc, "kata*"]}\r
windows:\r
  handlers: {legacy: {build: 1809, isolation: hyperv}, next: {build: insider}}\r
  releases: {insider: 10.0.27000}\r
images: {registries: ["*.Example.com", "localhost:5000", index.docker.io], wait: 250ms}\r
pods: {scope: all, placement: exact, handlerAnnotations: {example.com/handler: ["kata-*"]}}\r
pinnedImages: {reserve: 1Gi}\r
`);
  t.equal(config.mode, 'audit');
  t.strictSame(Object.fromEntries(config.rules), { 'handler-unknown': 'deny', 'class-mixed-os': 'off' });
  t.strictSame(config.handlers.allowed.patterns, ['runc', 'kata*']);
  t.strictSame(Object.fromEntries(config.windows.handlers), {
    legacy: { build: 17763, isolation: 'hyperv' },
    next: { build: 27000, isolation: undefined },
  });
  t.strictSame([config.pods.placement, ...config.pods.handlerAnnotations.keys()], ['exact', 'example.com/handler']);
  t.strictSame(
    [config.pods.scope, config.images.waitMs, ...config.images.registries.patterns],
    ['all', 250, '*.example.com', 'localhost:5000', 'docker.io'],
  );
  t.equal(config.pinnedImages.reserve, 2 ** 30);
});

await t.test('an empty file or section means the defaults', async (t) => {
  for (const text of ['', '# none\n', '{}', 'rules:\npods:\n']) t.strictSame(await load(text), defaultConfig);
});

await t.test('a fault is one line with the file, the line and the cause', async (t) => {
  for (const [text, message] of [
    ['mode: audit\nrule: {}', ':2: rule: unknown key. The nearest known one is "rules"'],
    [
      'rules:\n  handler-unkown: warn',
      ':2: rules[handler-unkown]: unknown key. The nearest known one is "handler-unknown"',
    ],
    ['rules: {handler-typo: error}', ':1: rules[handler-typo]: must be one of deny, warn, off, not "error"'],
    ['handlers: {allowed: runc}', ':1: handlers.allowed: must be a list, not "runc"'],
    ['windows: {handlers: {a: {build: 2020}}}', '2020 names no Windows release'],
    ['windows: {releases: {a: "27000"}}', 'Write it as "10.0.27000"'],
    ['pods: {handlerAnnotations: {"a b": [x]}}', 'cannot be an annotation key'],
    ['pinnedImages: {reserve: 16GB}', '"16GB" is not a quantity'],
    ['namespaces: {optIn: true}', 'namespaces: unknown key. It is a value of the Helm chart'],
    ['config: {mode: audit}', 'Give only what is under config'],
    ['scope: all', 'Write it under pods'],
    ['pods: {colour: red}', 'The keys here are scope, placement, handlerAnnotations'],
    ['rules: {nothing-like-it: warn}', '`runtimefit rules` lists the rule ids'],
    [
      'images: {registries: ["https://quay.example/team"]}',
      'images.registries[0]: "https://quay.example/team" is not a host. Write only the host and its port, as in "quay.example"',
    ],
    ['images: {wait: 1m}', '"1m" is not a duration of up to 30s'],
    ['__proto__: {mode: audit}', 'unknown key'],
    ['- a', 'the configuration must be a mapping, not a list'],
    ['mode: [', 'not valid YAML'],
    ['mode: audit\n---\nmode: enforce', 'more than one YAML document'],
  ]) {
    const error = await load(text).catch((thrown) => thrown);
    t.match(error.message, message);
    t.match(error.message, /^\S*c\.yaml:[^\n]*$/);
  }
});
