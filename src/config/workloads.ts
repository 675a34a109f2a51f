import { isPathPattern } from '../kube/kinds-path.js';
import { isCustomWorkload, knownKind, type DeclaredWorkload } from '../kube/kinds.js';
import { isDnsSubdomain } from '../kube/names.js';
import { quote } from '../text/quote.js';
import { fail } from './error.js';
import type { ConfigFile } from './schema.js';

export function declaredWorkloads(workloads: NonNullable<ConfigFile['workloads']>): DeclaredWorkload[] {
  return workloads.map(({ group, kind, templates }, index) => {
    const at = (...path: (string | number)[]): (string | number)[] => ['workloads', index, ...path];
    const known = knownKind(group, kind);
    if (known && !isCustomWorkload(known))
      fail(at('kind'), `${kind} is built in and cannot be declared. Remove this entry`);
    if (!isDnsSubdomain(group) || !group.includes('.')) {
      fail(
        at('group'),
        `${quote(group)} is not the group of a custom resource. Write it as example.com, with no version`,
      );
    }
    if (!/^[A-Z][A-Za-z0-9]{0,62}$/.test(kind)) {
      fail(at('kind'), `${quote(kind)} is not a kind. Write it as its objects do, such as Runner`);
    }
    if (workloads.findIndex((other) => other.group === group && other.kind === kind) < index) {
      fail(at('kind'), `${kind} of ${group} is declared twice. List all its templates in one entry`);
    }
    templates.forEach((template, place) => {
      if (isPathPattern(template)) return;
      const form = 'Write it as spec.template, with [] for each item of a list and * for each value of a mapping';
      fail(at('templates', place), `${quote(template)} is not a path. ${form}`);
    });
    return { group, kind, templates: [...new Set(templates)] };
  });
}
