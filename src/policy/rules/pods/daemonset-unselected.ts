import { OS_LABEL } from '../../../kube/names.js';
import { tolerates, writtenToleration, type Toleration } from '../../../kube/taint.js';
import { flowYaml } from '../../../text/flow-yaml.js';
import { hostLabels } from '../../needs/hosts.js';
import { affinityLines } from '../../placement/lines.js';
import { addedExpressions, addedSelector, type Expression } from '../../placement/placement.js';
import type { Context, Fault, Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

function covers(own: Toleration, wanted: Toleration): boolean {
  if (own.operator === wanted.operator && own.value === wanted.value)
    return tolerates({ ...own, operator: 'Exists' }, wanted);
  return tolerates(own, wanted) && (wanted.operator === 'Equal' || own.operator === 'Exists');
}

/** A DaemonSet makes no autoscaler start a node, so a short `In` serves it as well as the `NotIn` that pods get. */
function asList(expression: Expression, context: Context): Expression {
  const { key, operator, values } = expression;
  return operator === 'In'
    ? expression
    : { key, operator: 'In', values: hostLabels(() => true, context).filter((label) => !values.includes(label)) };
}

function add(field: string, lines: string): Fault {
  return { path: ['spec', field], value: lines, message: `a DaemonSet picks nodes without its class. Add ${lines}` };
}

export const daemonSetUnselected: Rule<PodSubject> = {
  id: 'daemonset-unselected',
  defaultAction: 'warn',
  summary: "A DaemonSet's template lacks its class's placement or tolerations.",
  *check({ pod, runtimeClass, advice }, context) {
    if (pod.kind !== 'DaemonSet' || !runtimeClass) return;
    const own = pod.scheduling;
    const selector = [...runtimeClass.scheduling.nodeSelector, ...Object.entries(addedSelector(advice))];
    const lacking = selector.filter(([key]) => !own.nodeSelector.has(key));
    if (lacking.length > 0) yield add('nodeSelector', `nodeSelector: ${flowYaml(Object.fromEntries(lacking))}`);

    const isWindowsOnly = advice.scheduling.nodeSelector.get(OS_LABEL) === 'windows';
    const expressions = addedExpressions(advice).map((expression) =>
      isWindowsOnly ? asList(expression, context) : expression,
    );
    if (expressions.length > 0) yield add('affinity', affinityLines(expressions, own));

    const tolerations = runtimeClass.scheduling.tolerations
      .filter((wanted) => !own.tolerations.some((toleration) => covers(toleration, wanted)))
      .map(writtenToleration);
    if (tolerations.length > 0) yield add('tolerations', `tolerations: ${flowYaml(tolerations)}`);
  },
};
