import type { JsonObject } from '../kube/json.js';
import { isBeingDeleted, kindOf, namespaceOf, type Kind } from '../kube/object.js';
import { readPod, type Pod } from '../kube/pod.js';
import { ClassSubject } from './subjects/class.js';
import { poolSubject, setSubject } from './subjects/openshift.js';
import type { Operation } from './patch/operations.js';
import { podPatch } from './patch/pod-patch.js';
import { PodSubject } from './subjects/pod.js';
import { restorePatch } from './patch/restore.js';
import { applyRules, type Context, type Finding } from './rule.js';
import { classRules } from './rules/classes/index.js';
import { podRules } from './rules/pods/index.js';
import { poolRules, setRules } from './rules/sets/index.js';
import type { Stage } from './stage.js';

/** A write to judge. */
export interface Request {
  readonly object: JsonObject;
  /** Makes it an update. */
  readonly oldObject?: JsonObject | undefined;
  /** Where the object does not say. */
  readonly kind?: Kind | undefined;
  readonly namespace?: string | undefined;
}

export interface Decision {
  readonly allowed: boolean;
  readonly findings: readonly Finding[];
  /** RFC 6902. For a workload it is the patch that each of its pods gets; the workload is never changed. */
  readonly patch: readonly Operation[];
}

export const ALLOWED: Decision = { allowed: true, findings: [], patch: [] };

function decision(findings: readonly Finding[], patch: readonly Operation[] = []): Decision {
  return { allowed: findings.every(({ action }) => action !== 'deny'), findings, patch };
}

function asWarning(finding: Finding): Finding {
  return { ...finding, action: 'warn' };
}

function underMode(findings: Finding[], { config }: Context): Finding[] {
  if (config.mode === 'enforce') return findings;
  return findings.map((finding) => (finding.action === 'deny' ? { ...asWarning(finding), wouldDeny: true } : finding));
}

function isExempt(namespace: string | undefined, { view }: Context): boolean {
  return namespace !== undefined && (namespace === 'kube-system' || view.ignoredNamespaces.has(namespace));
}

/** The pod or pod template in the object, unless it is exempt. Its images are the ones worth looking up. */
export function podToJudge(request: Request, context: Context): Pod | undefined {
  const { object, kind = kindOf(object), namespace = namespaceOf(object) } = request;
  const pod = kind && readPod(kind, object);
  return pod?.className === undefined || pod.optedOut || isExempt(namespace, context) ? undefined : pod;
}

/** Undefined where the object holds no pod that is ours to judge. */
export function podSubjectOf(request: Request, context: Context, stage: Stage = 'manifest'): PodSubject | undefined {
  const pod = podToJudge(request, context);
  const runtimeClass = context.view.classes.get(pod?.className ?? '');
  return pod && runtimeClass && new PodSubject(pod, runtimeClass, stage, context);
}

function podFindings(subject: PodSubject, context: Context): Finding[] {
  const { kind, path, isMirror } = subject.pod;
  const findings = applyRules(podRules, subject, context);
  // Refusing a mirror pod would only hide a pod that is already running.
  if (kind === 'Pod') return isMirror ? findings.map(asWarning) : findings;
  return findings.map((finding) => ({ ...asWarning(finding), path: [...path, ...finding.path] }));
}

/** Of the kinds that have rules, those that hold no pod. */
export function isClusterScoped(kind: Kind | undefined): boolean {
  return kind === 'RuntimeClass' || kind === 'PinnedImageSet' || kind === 'MachineConfigPool';
}

/** A fault that the old object had does not block an update, or nobody could label or finalize that object. */
function clusterFindings({ object, oldObject, kind = kindOf(object) }: Request, context: Context): Finding[] {
  const findingsOf = (judged: JsonObject): Finding[] => {
    if (kind === 'PinnedImageSet') return applyRules(setRules, setSubject(judged), context);
    if (kind === 'MachineConfigPool') return applyRules(poolRules, poolSubject(judged), context);
    return applyRules(classRules, new ClassSubject(judged, oldObject, context), context);
  };
  const findings = findingsOf(object);
  if (!oldObject || findings.length === 0) return findings;
  const identity = ({ rule, value }: Finding): string => `${rule} ${value}`;
  const inherited = new Set(findingsOf(oldObject).map(identity));
  return findings.map((finding) => (inherited.has(identity(finding)) ? asWarning(finding) : finding));
}

function judge(request: Request, context: Context, stage: Stage): Decision {
  const { object, oldObject, kind = kindOf(object) } = request;
  // Creation clears a deletionTimestamp, and only after the mutating webhooks have run.
  if (oldObject && (kind === 'Pod' || isBeingDeleted(object))) return ALLOWED;
  if (isClusterScoped(kind)) return decision(underMode(clusterFindings(request, context), context));
  const subject = podSubjectOf(request, context, stage);
  if (!subject) return ALLOWED;
  return decision(
    underMode(podFindings(subject, context), context),
    stage === 'validating' ? [] : podPatch(subject, context.config),
  );
}

/** What the two webhooks together make of a manifest. Pure: it reads its arguments and changes none. */
export function decide(request: Request, context: Context): Decision {
  return judge(request, context, 'manifest');
}

/** The validating webhook: every rule, on the final object. */
export function validate(request: Request, context: Context): Decision {
  return judge(request, context, 'validating');
}

/** The mutating webhook: the pod patch, and our message for what the API server would refuse before `validate`. */
export function mutate(request: Request, context: Context): Decision {
  const { object, oldObject, kind = kindOf(object) } = request;
  if (isClusterScoped(kind)) {
    const judged = validate(request, context);
    const refused = judged.findings.filter((finding) => finding.refused);
    // A denial here is the last word, so it carries everything that `validate` would have said.
    return refused.some(({ action }) => action === 'deny') ? judged : decision(refused);
  }
  if (kind !== 'Pod') return ALLOWED;
  if (oldObject) {
    const [pod, old] = [readPod(kind, object), readPod(kind, oldObject)];
    return decision([], pod && old && restorePatch(pod, old));
  }
  const subject = podSubjectOf(request, context, 'mutating');
  return subject ? decision([], podPatch(subject, context.config)) : ALLOWED;
}
