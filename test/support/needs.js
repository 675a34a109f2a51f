// Reasons to skip a test, each naming what is missing.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CONTROL_PLANE, isOnPath } from '../../scripts/tools.js';
import { ROOT } from './process.js';

/** Outside data: real CRDs, and manifests from public projects. TEST_DATA names another folder, which may be absent. */
export const DATA = process.env.TEST_DATA ?? join(ROOT, '../shared/data');
export const CORPUS = join(DATA, 'corpus');
export const CRDS = ['pinnedimagesets', 'machineconfigpools'].map((name) => join(DATA, `openshift/${name}.crd.yaml`));

/** Options for `t.test`. A name is a program, `control plane` or `data`. */
export function needs(...names) {
  const missing = names
    .flatMap((name) => (name === 'control plane' ? CONTROL_PLANE : name))
    .filter((name) => (name === 'data' ? !existsSync(DATA) : !isOnPath(name)))
    .map((name) => (name === 'data' ? '../shared/data' : name));
  return { skip: missing.length > 0 && `needs ${missing.join(', ')}`, timeout: 1_200_000 };
}
