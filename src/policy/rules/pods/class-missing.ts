import { pointerTo } from '../../../kube/edit.js';
import type { Pod } from '../../../kube/pod.js';
import { quote } from '../../../text/quote.js';
import { isSoleMiss, nearMiss } from '../../../text/similar.js';
import type { Context, Rule } from '../../rule.js';

const PATH = ['spec', 'runtimeClassName'];

/** The advice, and the class to name if only one can be meant. */
function fixFor(name: string, { view }: Context): { advice: string; meant?: string | undefined } {
  const withHandler = [...view.classes.values()].find(({ handler }) => handler === name);
  if (withHandler)
    return { advice: `That is the name of a handler. Use ${quote(withHandler.name)}, the class that has it` };
  const [names, lower] = [[...view.classes.keys()], name.toLowerCase()];
  const near = view.classes.has(lower) ? lower : nearMiss(name, names);
  if (near === undefined) return { advice: 'Create the class, or remove the field' };
  return {
    advice: `Create the class, or use ${quote(near)} if you meant that one`,
    meant: near === lower || isSoleMiss(name, near, names) ? near : undefined,
  };
}

export const classMissing: Rule<Pick<Pod, 'className'>> = {
  id: 'class-missing',
  defaultAction: 'deny',
  summary: 'The RuntimeClass that a pod names does not exist.',
  *check({ className = '' }, context) {
    if (context.classesFrom === undefined) return;
    const { advice, meant } = fixFor(className, context);
    yield {
      path: PATH,
      value: className,
      cause: className,
      message: `there is no RuntimeClass ${quote(className)}, so the API server refuses new pods. ${advice}`,
      edits: meant === undefined ? undefined : [{ op: 'replace', path: pointerTo(PATH), value: meant }],
      // Files may describe only part of a cluster.
      uncertain: context.classesFrom !== 'cluster',
    };
  },
};
