// The ways to judge an object. Only this file knows who is calling.
import { OverBudget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import { isBeingDeleted, kindOf, namespaceOf } from '../kube/object.js';
import type { PodEvent } from '../kube/pod-state.js';
import { editsInObject, pathInObject, readPod, type Pod } from '../kube/pod.js';
import { ALLOWED, conclude, joined, notJudged, type Decision } from './decision.js';
import type { Passage } from './passage.js';
import { restorePatch } from './patch/restore.js';
import { hasUnknownClass, isClusterScoped, isExempt, podToJudge, podsToJudge, type Request } from './request.js';
import { applyRules, type Context, type Finding } from './rule.js';
import { classRules } from './rules/classes/index.js';
import { failureRules } from './rules/handlers/index.js';
import { manifestRules, unreadRules } from './rules/manifests/index.js';
import { annotatedRules, commandRules, podRules, unknownClassRules, unplacedRules } from './rules/pods/index.js';
import { poolRules, pullRules, setRules } from './rules/sets/index.js';
import { isInScope } from './scope.js';
import { ClassSubject } from './subjects/class.js';
import { poolSubject, setSubject } from './subjects/openshift.js';
import { podPatch } from './subjects/pod-patch.js';
import { PodSubject } from './subjects/pod.js';
import type { PullSubject } from './subjects/set-pulls.js';
import type { UnreadWorkload } from './subjects/unread.js';

export { ALLOWED, notJudged, type Decision } from './decision.js';
export { hasUnknownClass, isClusterScoped, podToAdmit, podToJudge, podsToJudge, type Request } from './request.js';

/** Who judges the object: a command or a program, /mutate or /validate. */
type Stage = 'manifest' | 'mutating' | 'validating';

function passageOf(pod: Pod, isInScope: boolean, stage: Stage, { caller, config }: Context): Passage {
  const isOffline = stage === 'manifest';
  const isEnforced = config.mode === 'enforce';
  const isInCluster = isOffline && pod.isStored && caller !== 'check';
  const isFinal = stage === 'validating' && pod.kind === 'Pod';
  return {
    isInScope,
    isAccepted: isInCluster || (!isOffline && pod.kind === 'Pod'),
    isInCluster,
    isFinal,
    isPatched: isInScope && isEnforced && !isFinal && !pod.isMirror,
    knowsMore: isOffline,
    unplaced: isFinal && isEnforced ? 'passed' : isOffline && !isEnforced ? 'no-webhook' : undefined,
  };
}

/** A command's subject for any pod, an exempt one included. Throws OverBudget where the pod is too costly to judge. */
export function podSubject(pod: Pod, namespace: string | undefined, context: Context): PodSubject {
  const isScoped =
    !isExempt(pod, namespace, context) && !hasUnknownClass(pod, context) && isInScope(pod, namespace, context.config);
  return new PodSubject(pod, passageOf(pod, isScoped, 'manifest', context), context);
}

/** Turns a finding about a pod into one about the object that holds it. */
function inObject({ edits, ...finding }: Finding, pod: Pod): Finding {
  const ofObject = edits ? editsInObject(pod, edits) : [];
  return { ...finding, path: pathInObject(pod, finding.path), ...(ofObject.length > 0 && { edits: ofObject }) };
}

/** A warning on a pod that a controller made is shown to nobody, so this one is also written on the pod. */
function warningFor(subject: PodSubject, object: JsonObject, context: Context): string | undefined {
  if (!subject.passage.isPatched || !subject.suitsNoNode()) return undefined;
  const found = applyRules(annotatedRules, subject, context);
  const [finding] = conclude(found, [object, subject.pod.template], context).findings;
  // kubectl describe cuts each line of an annotation after 138 bytes.
  return finding && `${finding.message} (runtimefit/${finding.rule})`.replace(/(?=.{121})(.{1,120}|\S+) /g, '$1\n');
}

function podDecision(request: Request, pod: Pod, stage: Stage, context: Context): Decision {
  const { object, owner, namespace = namespaceOf(object) } = request;
  const isScoped = isInScope(pod, namespace, context.config);
  if (!isScoped && stage !== 'manifest') return ALLOWED;
  // An unknown class may bring selectors, tolerations or Hyper-V, so nothing can be said about the pod's nodes.
  const subject = hasUnknownClass(pod, context)
    ? undefined
    : new PodSubject(pod, passageOf(pod, isScoped, stage, context), context);
  // The API server takes a validating webhook's answer for a failure if it holds a patch.
  const hasPatch = subject && stage !== 'validating';
  const patch = hasPatch ? podPatch(subject, context, warningFor(subject, object, context)) : [];
  if (stage === 'mutating') return { allowed: true, findings: [], patch };

  const found = subject ? applyRules(podRules, subject, context) : applyRules(unknownClassRules, pod, context);
  const ofCommands = subject && stage === 'manifest' ? applyRules(commandRules, subject, context) : [];
  const isCheck = context.caller === 'check';
  // What the API server itself refuses is a denial only in a manifest that is about to be applied.
  const isMoot = ({ refused }: Finding): boolean => (subject ? refused && context.caller === 'audit' : !isCheck);
  const findings = found
    .concat(ofCommands)
    .map((finding) => inObject(isMoot(finding) ? { ...finding, action: 'warn' } : finding, pod));
  // The webhook denies only pods, and refusing a mirror pod would only hide a pod that is already running.
  const mayDeny = ({ rule }: Finding): boolean =>
    (isScoped || ofCommands.some((finding) => finding.rule === rule)) && (pod.kind === 'Pod' ? !pod.isMirror : isCheck);
  return conclude(findings, [object, pod.template, owner], context, { mayDeny, patch });
}

function judgePod(request: Request, pod: Pod, stage: Stage, context: Context): Decision {
  try {
    return podDecision(request, pod, stage, context);
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return notJudged(
      pod.kind,
      context,
      'it has too many affinity terms, tolerations or containers to compare with every node',
    );
  }
}

function judgePods(request: Request, stage: Stage, context: Context): Decision {
  const pods = podsToJudge(request, context);
  const decisions = pods.map((pod) => judgePod(request, pod, stage, context));
  if (decisions.length <= 1) return decisions[0] ?? ALLOWED;
  const patches = pods.map(({ path }, index) => ({ path, patch: decisions[index]?.patch ?? [] }));
  return { ...joined(decisions), patches: patches.filter(({ patch }) => patch.length > 0) };
}

/** A fault that the old object had does not block an update, or nobody could label or finalize that object. */
function judgeClusterScoped({ object, oldObject, kind = kindOf(object) }: Request, context: Context): Decision {
  const findingsOf = (judged: JsonObject): Finding[] => {
    if (kind === 'PinnedImageSet') return applyRules(setRules, setSubject(judged), context);
    if (kind === 'MachineConfigPool') return applyRules(poolRules, poolSubject(judged), context);
    return applyRules(classRules, new ClassSubject(judged, oldObject, context), context);
  };
  const findings = findingsOf(object);
  const identity = ({ rule, value }: Finding): string => `${rule} ${value}`;
  const inherited = new Set(oldObject && findings.length > 0 ? findingsOf(oldObject).map(identity) : []);
  return conclude(findings, [object], context, { mayDeny: (finding) => !inherited.has(identity(finding)) });
}

function judge(request: Request, stage: Stage, context: Context): Decision {
  const { object, oldObject, kind = kindOf(object) } = request;
  // Creation clears a deletionTimestamp, and only after the mutating webhooks have run.
  if (oldObject && (kind === 'Pod' || isBeingDeleted(object))) return ALLOWED;
  return isClusterScoped(kind) ? judgeClusterScoped(request, context) : judgePods(request, stage, context);
}

/** What the API server and the two webhooks together make of a manifest. It reads its arguments and changes none. */
export function decide(request: Request, context: Context): Decision {
  const { object } = request;
  const judged = judge(request, 'manifest', context);
  const ofManifest = applyRules(manifestRules, object, context);
  return ofManifest.length === 0 ? judged : { ...judged, ...joined([conclude(ofManifest, [object], context), judged]) };
}

/** Whether a stored pod was created without its placement. Give it the pod as it was before the scheduler bound it. */
export function decideUnplaced(request: Request, context: Context): Decision {
  const { object, owner, namespace = namespaceOf(object) } = request;
  const pod = podToJudge(request, context);
  if (!pod || hasUnknownClass(pod, context)) return ALLOWED;
  const passage = passageOf(pod, isInScope(pod, namespace, context.config), 'manifest', context);
  if (!passage.isPatched) return ALLOWED;
  const subject = new PodSubject(pod, { ...passage, unplaced: 'created' }, context);
  return conclude(applyRules(unplacedRules, subject, context), [object, owner], context);
}

/** What a stored pod's status and events say. The webhook never has a status to read, so `decide` leaves this out. */
export function decideFailure(request: Request, events: readonly PodEvent[], context: Context): Decision {
  const { object, owner } = request;
  const findings = applyRules(failureRules, { pod: object, events }, context);
  return findings.length > 0 && podToJudge({ ...request, kind: 'Pod' }, context)
    ? conclude(findings, [object, owner], context)
    : ALLOWED;
}

/** What the nodes report of a set. The webhook leaves this out, because an update to a failed set is usually the fix. */
export function decidePulls(subject: PullSubject, context: Context): Decision {
  return conclude(applyRules(pullRules, subject, context), [subject.object], context);
}

/** An object whose pods `check` could not read. */
export function decideUnread({ object, owner }: Request, workload: UnreadWorkload, context: Context): Decision {
  return conclude(applyRules(unreadRules, workload, context), [object, owner], context);
}

/** The validating webhook, which runs every rule on the final object. */
export function validate(request: Request, context: Context): Decision {
  return judge(request, 'validating', context);
}

/** The mutating webhook. It patches pods, and gives our message for what the API server would refuse before `validate`. */
export function mutate(request: Request, context: Context): Decision {
  const { object, oldObject, kind = kindOf(object) } = request;
  if (isClusterScoped(kind)) {
    const judged = validate(request, context);
    const refused = judged.findings.filter((finding) => finding.refused);
    // The API server calls no further webhook after a denial, so this one carries everything that `validate` would have
    // said.
    return refused.some(({ action }) => action === 'deny') ? judged : { ...ALLOWED, findings: refused };
  }
  if (kind !== 'Pod') return ALLOWED;
  if (!oldObject) return judgePods(request, 'mutating', context);
  const [pod, old] = [readPod(kind, object), readPod(kind, oldObject)];
  return pod && old ? { ...ALLOWED, patch: restorePatch(pod, old) } : ALLOWED;
}
