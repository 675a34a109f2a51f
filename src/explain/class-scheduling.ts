// The `scheduling` block that does without the webhook. It can hold no affinity, so it must settle on one build.
import { asList, at, type JsonObject } from '../kube/json.js';
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../kube/names.js';
import { countNodes, type NodeGroup } from '../kube/node-index.js';
import { fits, isSelected, untolerated, type Scheduling } from '../kube/scheduling.js';
import type { ClassSubject } from '../policy/subjects/class.js';
import { mayRun } from '../policy/placement/hosts.js';
import type { Context } from '../policy/rule.js';
import { canRun } from '../windows/compatibility.js';
import { labelOf } from '../windows/releases.js';
import { isWindows, isolationOf } from '../windows/target.js';

function selectedBy(scheduling: Scheduling, { view }: Context): NodeGroup[] {
  return view.nodes.groups(scheduling).filter(({ sample }) => sample.available && isSelected(scheduling, sample));
}

/** What the class selects today if that works, else the build with the most nodes that can run its containers. */
function hostLabel(subject: ClassSubject, hosts: readonly NodeGroup[], context: Context): string | undefined {
  const { releases } = context.config.windows;
  const { build } = subject.target;
  const isolation = isolationOf(subject.target);
  const written = releases.parse(subject.runtimeClass.scheduling.nodeSelector.get(BUILD_LABEL) ?? '');
  if (written !== undefined && (!build?.declared || canRun(written, build.value, isolation))) return labelOf(written);
  if (!build) return undefined;
  const able = hosts.filter(({ sample }) => sample.build && mayRun(sample, build.value, isolation, releases));
  const nodesOf = ({ sample }: NodeGroup): number =>
    countNodes(able.filter((group) => group.sample.build === sample.build));
  const exact = labelOf(build.value);
  const isExact = ({ sample }: NodeGroup): number => Number(sample.build === exact);
  const [best] = able.toSorted((a, b) => nodesOf(b) - nodesOf(a) || isExact(b) - isExact(a));
  return best?.sample.build ?? (build.declared || context.view.nodes.size === 0 ? exact : undefined);
}

export function classScheduling(subject: ClassSubject, context: Context): JsonObject {
  const { runtimeClass, target, placement, object } = subject;
  const nodeSelector = new Map(runtimeClass.scheduling.nodeSelector);
  const scheduling = { ...runtimeClass.scheduling, nodeSelector };
  if (isWindows(target) && placement.reason !== 'os-unconfirmed') {
    nodeSelector.set(OS_LABEL, 'windows').delete(BETA_OS_LABEL);
    nodeSelector.delete(BUILD_LABEL);
    const label = hostLabel(subject, selectedBy(scheduling, context), context);
    if (label !== undefined) nodeSelector.set(BUILD_LABEL, label);
  } else if (!nodeSelector.has(OS_LABEL)) nodeSelector.set(OS_LABEL, 'linux');

  const selected = selectedBy(scheduling, context);
  const [leastTainted = []] = selected.some(({ sample }) => fits(scheduling, sample))
    ? []
    : selected.map(({ sample }) => untolerated(scheduling, sample)).sort((a, b) => a.length - b.length);
  const tolerations = [
    ...asList(at(object, [...runtimeClass.schedulingPath.map(String), 'tolerations'])),
    ...leastTainted.map(({ key, value, effect }) => ({ key, ...(value ? { value } : { operator: 'Exists' }), effect })),
  ];
  return { nodeSelector: Object.fromEntries(nodeSelector), ...(tolerations.length > 0 && { tolerations }) };
}
