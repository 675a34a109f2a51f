import { readFileSync } from 'node:fs';
import { load } from 'js-yaml';
import { CRDS } from './needs.js';
import { tempFolder } from './process.js';

/** Older API servers lack CEL's `format` library. The pool's CRD uses it only on osImageStream, which we never read. */
function withoutFormatRules(key, value) {
  return key === 'x-kubernetes-validations' ? value.filter(({ rule }) => !rule.includes('format.')) : value;
}

export function addOpenShiftCrds(plane) {
  if (plane.minor >= 32) return plane.addCrds(...CRDS);
  const adapted = (file) => JSON.stringify(load(readFileSync(file, 'utf8')), withoutFormatRules);
  return plane.addCrds(tempFolder(Object.fromEntries(CRDS.map((file, index) => [`${index}.json`, adapted(file)]))));
}
