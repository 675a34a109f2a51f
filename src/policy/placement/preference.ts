// pods.preferArchitecture: a pod that is known to run on that architecture tolerates its taint, and prefers its nodes.
import { asList, asObject, at, type JsonObject } from '../../kube/json.js';
import { ARCH_LABEL, ARCH_LABELS } from '../../kube/names.js';
import { allowsLabel, type Scheduling } from '../../kube/scheduling.js';
import { readRequirements } from '../../kube/selector.js';
import { tolerates, type Taint } from '../../kube/taint.js';
import { isWindows } from '../../windows/target.js';
import { knownGroups } from '../needs/hosts.js';
import type { Needs } from '../needs/needs.js';
import type { Context } from '../rule.js';
import { rulesOutOs } from './constraints.js';
import type { Preference } from './placement.js';

export const NO_PREFERENCE: Preference = {};

export function taintOf(architecture: string): Taint {
  return { key: ARCH_LABEL, value: architecture, effect: 'NoSchedule' };
}

export function preferredTerm(architecture: string): JsonObject {
  return { weight: 1, preference: { matchExpressions: [{ key: ARCH_LABEL, operator: 'In', values: [architecture] }] } };
}

function isAboutArchitecture(term: unknown): boolean {
  const requirements = readRequirements(asList(at(asObject(term), ['preference', 'matchExpressions'])));
  return requirements.some(({ key }) => ARCH_LABELS.includes(key));
}

/** `preferred` holds the terms of the pod's own preferred node affinity. */
export function preferenceFor(
  needs: Needs,
  own: Scheduling,
  preferred: readonly unknown[],
  context: Context,
): Preference {
  const architecture = context.config.pods.preferArchitecture;
  if (architecture === undefined || needs.images.length === 0 || needs.unread.length > 0) return NO_PREFERENCE;
  const runsThere =
    !isWindows(needs.target) &&
    needs.systems().includes('linux') &&
    needs.imageInabilities({ os: 'linux', architecture }).length === 0;
  const isOpen =
    !rulesOutOs(own, undefined, 'linux') && ARCH_LABELS.every((key) => allowsLabel(own, key, architecture));
  if (!runsThere || !isOpen) return NO_PREFERENCE;

  const taint = taintOf(architecture);
  const isThatTaint = ({ key, value, effect }: Taint): boolean =>
    key === taint.key && value === taint.value && effect === taint.effect;
  const needsToleration =
    !own.tolerations.some((toleration) => tolerates(toleration, taint)) &&
    knownGroups(context).some(({ sample }) => sample.taints.some(isThatTaint));
  // Karpenter drops required terms before it drops preferences, and may then launch nothing.
  const mayPrefer = (own.terms?.length ?? 0) <= 1 && !preferred.some(isAboutArchitecture);
  return { tolerates: needsToleration ? architecture : undefined, prefers: mayPrefer ? architecture : undefined };
}

export function withPreference(scheduling: Scheduling, { tolerates: architecture }: Preference): Scheduling {
  if (architecture === undefined) return scheduling;
  return { ...scheduling, tolerations: [...scheduling.tolerations, { ...taintOf(architecture), operator: 'Equal' }] };
}
