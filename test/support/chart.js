// The chart as `helm template` renders it, without a cluster.
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import { ROOT, run } from './process.js';

export const CHART = join(ROOT, 'charts/runtimefit');
export const NAMESPACE = 'runtimefit';

export function template(values, { name = 'runtimefit', chart = CHART, flags = [] } = {}) {
  const args = ['template', name, chart, '-n', NAMESPACE, '--kube-version=1.29.0', '-f', '-', ...flags];
  return run('helm', args, { input: JSON.stringify(values) });
}

/** Returns a function that gives the rendered objects whose kind ends with its argument. */
export async function render(values, options) {
  const { stdout, stderr, code } = await template(values, options);
  if (code !== 0) throw new Error(stderr);
  const objects = loadAll(stdout).filter(Boolean);
  return (kind = '') => objects.filter((object) => object.kind.endsWith(kind));
}

/** The pod template of a Deployment or a CronJob. A Pod is its own. */
export function podOf(object) {
  return object.spec.jobTemplate?.spec.template ?? object.spec.template ?? object;
}
