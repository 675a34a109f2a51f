import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import t from 'tap';
import { parseImage } from '#dist/images/reference.js';
import { judge } from '../support/judge.js';
import { CRDS, needs } from '../support/needs.js';
import { DIGEST, imageSet } from '../support/objects.js';
import { holds } from '../support/property.js';
import { references } from '../support/references.js';

await t.test('short names expand as in Docker', async (t) => {
  for (const [text, ...parts] of [
    ['nginx', 'docker.io', 'library/nginx', 'latest', undefined],
    ['team/app:1', 'docker.io', 'team/app', '1', undefined],
    ['index.docker.io/nginx', 'docker.io', 'library/nginx', 'latest', undefined],
    ['localhost/app', 'localhost', 'app', 'latest', undefined],
    ['host:5000/a/b:5000', 'host:5000', 'a/b', '5000', undefined],
    ['[::1]:5000/app', '[::1]:5000', 'app', 'latest', undefined],
    [`quay.io/app:1@${DIGEST}`, 'quay.io', 'app', '1', DIGEST],
  ]) {
    t.strictSame(Object.values(parseImage(text)), parts, text);
  }
  for (const text of ['', 'App', 'a b', 'app:', 'app@sha256:1', 'quay.io/../x', 'a.io/b?c', 'a.io#@b.io/c']) {
    t.type(parseImage(text).fault, 'string', text);
  }
});

await t.test("against the CRD's own rules", needs('data'), async (t) => {
  const { schema } = load(readFileSync(CRDS[0], 'utf8')).spec.versions.find(({ name }) => name === 'v1');
  const name = schema.openAPIV3Schema.properties.spec.properties.pinnedImages.items.properties.name;
  // Each rule is `self.split('@')[index].matches('pattern')`, the first also counting the parts.
  const patterns = name['x-kubernetes-validations'].map(({ rule }) => /\[(\d)\]\.matches\('(.*)'\)/.exec(rule));
  const passes = (text) =>
    text.length <= name.maxLength &&
    text.split('@').length === 2 &&
    patterns.every(([, index, pattern]) => new RegExp(pattern.replaceAll('\\\\', '\\')).test(text.split('@')[index]));
  t.equal(patterns.length, 2);
  let accepted = 0;
  holds(t, 'what we accept passes, and what it refuses we refuse first', references, (text) => {
    const { allowed, findings } = judge(imageSet('s', [text]));
    accepted += allowed;
    assert.equal(findings.length, allowed ? 0 : 1);
    assert.equal(findings[0]?.refused ?? false, !passes(text));
  });
  t.ok(accepted > 100, `${accepted} of the references were accepted`);
});
