// Turns the claims that narrow a pod into entries of its nodeSelector and requirements of its node affinity.
import { NODE_ARCHITECTURES } from '../../images/architecture.js';
import { runsOnNewerHosts } from '../../windows/compatibility.js';
import { buildOfLabel } from '../../windows/releases.js';
import { isolationOf } from '../../windows/target.js';
import type { Config } from '../config.js';
import { buildLabels, knownGroups } from '../needs/hosts.js';
import type { Needs } from '../needs/needs.js';
import type { Context } from '../rule.js';
import { admitsNode, isOfClass, valueOn, type Addition, type Claim, type Part } from './claims.js';
import { reachable, type Selection } from './placement.js';

/** What writing needs to know besides the claims. */
export interface Writing {
  readonly needs: Needs;
  readonly isGated: boolean;
  /** The one OS that the pod will have, if that is settled. */
  readonly os: string | undefined;
  readonly setting: Config['pods']['placement'];
  readonly context: Context;
}

/** The values that the label of a part has on real nodes. */
export function valuesOf(part: Part, context: Context): readonly string[] {
  if (part === 'os') return ['linux', 'windows'];
  if (part === 'build') return buildLabels(context);
  const known = knownGroups(context).flatMap(({ sample }) => valueOn(sample, part) ?? []);
  return known.every((value) => NODE_ARCHITECTURES.includes(value))
    ? NODE_ARCHITECTURES
    : [...new Set([...NODE_ARCHITECTURES, ...known])].sort();
}

/**
 * Whether the build is written as the selector. The affinity leaves a pod every build that can run it, and it suits an
 * autoscaler's template that lacks the label. So `auto` takes the selector only where the two mean the same.
 */
function takesSelector(claims: readonly Claim[], label: string, selection: Selection, writing: Writing): boolean {
  const { needs, isGated, os, setting, context } = writing;
  if (os !== 'windows' || isolationOf(needs.target) === 'hyperv' || setting === 'compatible') return false;
  if (setting === 'exact')
    return claims.some(isOfClass) || selection.selected.some(({ sample }) => sample.build === label);
  // A queue may later send a gated pod to a pool that is added for it.
  if (isGated && runsOnNewerHosts(buildOfLabel(label) ?? 0)) return false;
  // Every known node counts here, whatever its labels, taints, cordon or readiness are, because all of those can change.
  const known = knownGroups(context);
  if (known.length === 0) return true;
  const hasOtherBuild = known.some(
    ({ sample }) =>
      sample.os === 'windows' && sample.build !== label && claims.every((claim) => admitsNode(claim, sample)),
  );
  return !hasOtherBuild && reachable(selection).some(({ sample }) => !sample.pool && sample.build === label);
}

/** One addition that admits what all of these claims admit. They are about one part, and `last` is the narrowest. */
export function write(claims: readonly Claim[], last: Claim, selection: Selection, writing: Writing): Addition {
  const { part, source, value } = last;
  const isAdmitted = (candidate: string): boolean => claims.every(({ admits }) => admits(candidate));
  if (part === 'os') return { part, source, operator: 'selector', values: [value ?? ''] };
  if (part === 'architecture') {
    const values = valuesOf(part, writing.context).filter(isAdmitted);
    return { part, source, operator: values.length === 1 ? 'selector' : 'In', values };
  }
  const form = claims.find((claim) => claim.form)?.form;
  const isSelector =
    value !== undefined &&
    isAdmitted(value) &&
    (form ? form === 'selector' : takesSelector(claims, value, selection, writing));
  return isSelector
    ? { part, source, operator: 'selector', values: [value] }
    : {
        part,
        source,
        operator: 'NotIn',
        values: valuesOf(part, writing.context).filter((label) => !isAdmitted(label)),
      };
}
