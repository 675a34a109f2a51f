// The `scheduling` block that gives a class's pods their placement without the webhook.
import { asList, at, type JsonObject } from '../kube/json.js';
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../kube/names.js';
import type { NodeGroup } from '../kube/node-group.js';
import { untolerated, type Scheduling } from '../kube/scheduling.js';
import { tolerationFor } from '../kube/taint.js';
import { addedSelector, type Placement } from '../policy/placement/placement.js';
import type { Context } from '../policy/rule.js';
import { placeClass, type ClassSubject } from '../policy/subjects/class.js';
import { canRun } from '../windows/compatibility.js';
import { labelOf } from '../windows/releases.js';
import { isWindows, isolationOf } from '../windows/target.js';

const TOLERATES_ALL = [{ key: '', operator: 'Exists', value: '', effect: '' }];

/** The class's nodeSelector without what contradicts the class, and with its build spelt as kubelets spell it. */
function soundSelector({ runtimeClass, target, placement }: ClassSubject, { config }: Context): Map<string, string> {
  const selector = new Map(runtimeClass.scheduling.nodeSelector);
  if (!isWindows(target) || placement.reason === 'os-unconfirmed')
    return selector.has(OS_LABEL) ? selector : selector.set(OS_LABEL, 'linux');
  const written = config.windows.releases.parse(selector.get(BUILD_LABEL) ?? '');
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

export function classScheduling(subject: ClassSubject, context: Context): JsonObject {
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
  const hosts = placement.selected.filter(({ sample }) => sample.available && (build ?? sample.build) === sample.build);
  const tolerations = [
    ...asList(at(object, [...runtimeClass.schedulingPath.map(String), 'tolerations'])),
    ...lackingTolerations({ ...runtimeClass.scheduling, nodeSelector }, hosts),
  ];
  return { nodeSelector: Object.fromEntries(nodeSelector), ...(tolerations.length > 0 && { tolerations }) };
}
