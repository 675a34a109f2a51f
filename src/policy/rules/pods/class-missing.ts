import type { Pod } from '../../../kube/pod.js';
import { quote } from '../../../text/quote.js';
import { nearMiss } from '../../../text/similar.js';
import type { Context, Rule } from '../../rule.js';

function fixFor(name: string, { view }: Context): string {
  const withHandler = [...view.classes.values()].find(({ handler }) => handler === name);
  if (withHandler) return `That is the name of a handler. Use ${quote(withHandler.name)}, the class that has it`;
  const near = view.classes.has(name.toLowerCase()) ? name.toLowerCase() : nearMiss(name, [...view.classes.keys()]);
  return near === undefined
    ? 'Create the class, or remove the field'
    : `Create the class, or use ${quote(near)} if you meant that one`;
}

export const classMissing: Rule<Pod> = {
  id: 'class-missing',
  defaultAction: 'deny',
  summary: 'The RuntimeClass that a pod names does not exist.',
  *check({ className = '' }, context) {
    if (context.classesFrom === undefined) return;
    yield {
      path: ['spec', 'runtimeClassName'],
      value: className,
      cause: className,
      message: `there is no RuntimeClass ${quote(className)}, so the API server refuses new pods. ${fixFor(className, context)}`,
      // Files may describe only part of a cluster.
      uncertain: context.classesFrom !== 'cluster',
    };
  },
};
