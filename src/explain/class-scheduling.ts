// The `scheduling` block that gives a class's pods their placement without the webhook.
import { asList, at, type JsonObject } from '../kube/json.js';
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../kube/names.js';
import { countNodes, firstNames, type NodeGroup } from '../kube/node-group.js';
import { selectingLabel } from '../kube/node-labels.js';
import { hasHandler } from '../kube/node.js';
import { untolerated, type Scheduling } from '../kube/scheduling.js';
import { tolerationFor } from '../kube/taint.js';
import { knownGroups } from '../policy/needs/hosts.js';
import { addedSelector, classReason, type Placement } from '../policy/placement/placement.js';
import type { Context } from '../policy/rule.js';
import { placeClass, type ClassSubject } from '../policy/subjects/class.js';
import { listed } from '../text/quote.js';
import { canRun } from '../windows/compatibility.js';
import { labelOf } from '../windows/releases.js';
import { isWindows, isolationOf } from '../windows/target.js';

const TOLERATES_ALL = [{ key: '', operator: 'Exists', value: '', effect: '' }];

/** The class's nodeSelector without what contradicts the class, and with its build spelt as kubelets spell it. */
function soundSelector({ runtimeClass, target, placement }: ClassSubject, context: Context): Map<string, string> {
  const selector = new Map(runtimeClass.scheduling.nodeSelector);
  if (!isWindows(target) || classReason(placement, 'os') === 'no-witness') {
    const known = knownGroups(context);
    const isAllLinux = known.length > 0 && known.every(({ sample }) => sample.os === 'linux');
    return selector.has(OS_LABEL) || isAllLinux ? selector : selector.set(OS_LABEL, 'linux');
  }
  const written = context.config.windows.releases.parse(selector.get(BUILD_LABEL) ?? '');
  selector.set(OS_LABEL, 'windows').delete(BETA_OS_LABEL);
  selector.delete(BUILD_LABEL);
  const { build } = target;
  const isSound = written !== undefined && (!build?.declared || canRun(written, build.value, isolationOf(target)));
  return isSound ? selector.set(BUILD_LABEL, labelOf(written)) : selector;
}

/** A class can hold no affinity. Of the builds that the webhook's affinity allows, this is the one with most nodes. */
function commonestBuild({ selected }: Placement, own: string): string {
  const counts = new Map([[own, 0]]);
  for (const { sample, size } of selected)
    if (sample.available && sample.build) counts.set(sample.build, (counts.get(sample.build) ?? 0) + size);
  return [...counts].reduce((best, next) => (next[1] > best[1] ? next : best))[0];
}

/** The tolerations that the class needs for the least tainted of these nodes. */
function lackingTolerations(scheduling: Scheduling, groups: readonly NodeGroup[]): JsonObject[] {
  const [fewest = []] = groups.map(({ sample }) => untolerated(scheduling, sample)).sort((a, b) => a.length - b.length);
  return fewest.map(tolerationFor);
}

export interface ClassScheduling {
  readonly scheduling: JsonObject;
  /** What must be done first, where no label yet tells the nodes that have the handler from the others. */
  readonly schedulingNeeds?: string | undefined;
}

export function classScheduling(subject: ClassSubject, context: Context): ClassScheduling {
  const { runtimeClass, target, object } = subject;
  const nodeSelector = soundSelector(subject, context);
  const scheduling = { nodeSelector: new Map(nodeSelector), terms: undefined, tolerations: TOLERATES_ALL };
  const placement = placeClass({ ...runtimeClass, scheduling }, context);
  if (target.build && placement.additions.some(({ part }) => part === 'build')) {
    nodeSelector.set(
      BUILD_LABEL,
      addedSelector(placement)[BUILD_LABEL] ?? commonestBuild(placement, labelOf(target.build.value)),
    );
  }
  const build = nodeSelector.get(BUILD_LABEL);
  const hosts = placement.selected.filter(({ sample }) => (build ?? sample.build) === sample.build);
  const { handler } = runtimeClass;
  const having = hosts.filter(({ sample }) => hasHandler(sample, handler));
  const isUneven = having.length > 0 && hosts.some(({ sample }) => hasHandler(sample, handler) === false);
  const others = hosts.filter(({ sample }) => !sample.pool && !hasHandler(sample, handler));
  const label = isUneven ? selectingLabel(having, others, handler) : undefined;
  if (isUneven) nodeSelector.set(label?.key ?? handler, label?.value ?? 'true');
  const names = listed(firstNames(having, 3), 3, countNodes(having));
  const takers = (isUneven ? having : hosts).filter(({ sample }) => sample.available);
  const tolerations = [
    ...asList(at(object, [...runtimeClass.schedulingPath.map(String), 'tolerations'])),
    ...lackingTolerations({ ...runtimeClass.scheduling, nodeSelector }, takers),
  ];
  return {
    scheduling: { nodeSelector: Object.fromEntries(nodeSelector), ...(tolerations.length > 0 && { tolerations }) },
    schedulingNeeds:
      isUneven && !label
        ? `First give the label ${handler}=true to the nodes that have the handler: ${names}.`
        : undefined,
  };
}
