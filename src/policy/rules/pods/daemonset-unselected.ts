import { OS_LABEL } from '../../../kube/names.js';
import { tolerates, writtenToleration, type Toleration } from '../../../kube/taint.js';
import { buildLabels } from '../../needs/hosts.js';
import { affinityFix, joinFixes, selectorFix, tolerationsFix, type ManifestFix } from '../../patch/manifest-fix.js';
import { addedExpressions, addedSelector, type Expression, type Placement } from '../../placement/placement.js';
import type { Context, Fault, Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';

function covers(own: Toleration, wanted: Toleration): boolean {
  if (own.operator === wanted.operator && own.value === wanted.value)
    return tolerates({ ...own, operator: 'Exists' }, wanted);
  return tolerates(own, wanted) && (wanted.operator === 'Equal' || own.operator === 'Exists');
}

/** Baselines know the finding by the builds that it admits, and not by those that it excludes. */
function asInBaselines(placement: Placement, context: Context): Expression[] {
  const isWindowsOnly = placement.scheduling.nodeSelector.get(OS_LABEL) === 'windows';
  return addedExpressions(placement).map(({ key, operator, values }) =>
    operator === 'NotIn' && isWindowsOnly
      ? { key, operator: 'In', values: buildLabels(context).filter((label) => !values.includes(label)) }
      : { key, operator, values },
  );
}

/** What the template lacks of its class's nodeSelector and of a placement. */
function lacking(
  { pod, runtimeClass }: PodSubject,
  placement: Placement,
  expressions: readonly Expression[] = addedExpressions(placement),
): Record<'selector' | 'affinity', ManifestFix[]> {
  const selector = [...(runtimeClass?.scheduling.nodeSelector ?? []), ...Object.entries(addedSelector(placement))];
  const entries = selector.filter(([key]) => !pod.scheduling.nodeSelector.has(key));
  return {
    selector: entries.length > 0 ? [selectorFix(pod, Object.fromEntries(entries))] : [],
    affinity: expressions.length > 0 ? [affinityFix(pod, expressions)] : [],
  };
}

function add(field: string, value: string, { lines, edits }: ManifestFix): Fault {
  return { path: ['spec', field], value, message: `a DaemonSet picks nodes without its class. Add ${lines}`, edits };
}

export const daemonSetUnselected: Rule<PodSubject> = {
  id: 'daemonset-unselected',
  defaultAction: 'warn',
  summary: "A DaemonSet's template lacks its class's placement or tolerations.",
  *check(subject, context) {
    const { pod, runtimeClass, advice } = subject;
    if (!subject.isDaemonSet || !runtimeClass) return;
    // Baselines know a finding by what the webhook would add. Its fix is for a file, which may need the affinity instead.
    const {
      selector: [selector],
      affinity: [affinity],
    } = lacking(subject, advice, asInBaselines(advice, context));
    const fixes = lacking(subject, subject.adviceForManifest());
    const ofSelector = affinity ? fixes.selector : [...fixes.selector, ...fixes.affinity];
    if (selector && ofSelector.length > 0) yield add('nodeSelector', selector.lines, joinFixes(ofSelector, advice));
    if (affinity) yield add('affinity', affinity.lines, joinFixes(fixes.affinity, advice));

    const tolerations = runtimeClass.scheduling.tolerations
      .filter((wanted) => !pod.scheduling.tolerations.some((toleration) => covers(toleration, wanted)))
      .map(writtenToleration);
    const fix = tolerationsFix(pod, tolerations);
    if (tolerations.length > 0) yield add('tolerations', fix.lines, fix);
  },
};
