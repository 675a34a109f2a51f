import { OverBudget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import { isBeingDeleted, kindOf, namespaceOf, type Kind } from '../kube/object.js';
import { readPod, type Pod } from '../kube/pod.js';
import { withoutAllowed } from './allow.js';
import { ALLOWED, asWarning, decision, notJudged, type Decision } from './decision.js';
import { podPatch } from './subjects/pod-patch.js';
import { restorePatch } from './patch/restore.js';
import { applyRules, type Context, type Finding } from './rule.js';
import { classRules } from './rules/classes/index.js';
import { manifestRules } from './rules/manifests/index.js';
import { podRules, unknownClassRules } from './rules/pods/index.js';
import { poolRules, setRules } from './rules/sets/index.js';
import { isInScope } from './scope.js';
import type { Stage } from './stage.js';
import { ClassSubject } from './subjects/class.js';
import { poolSubject, setSubject } from './subjects/openshift.js';
import { PodSubject } from './subjects/pod.js';

export { ALLOWED, notJudged, type Decision } from './decision.js';

/** A request to create or update an object. */
export interface Request {
  readonly object: JsonObject;
  /** The object as it was, if the write is an update. */
  readonly oldObject?: JsonObject | undefined;
  /** A caller gives these if the object itself does not state them. */
  readonly kind?: Kind | undefined;
  readonly namespace?: string | undefined;
}

function isExempt(pod: Pod, namespace: string | undefined, { view }: Context): boolean {
  return pod.optedOut || (namespace !== undefined && view.ignoredNamespaces.has(namespace));
}

/** The pod names a RuntimeClass that the view of the cluster does not have. */
export function hasUnknownClass({ className }: Pod, { view }: Context): boolean {
  return className !== undefined && !view.classes.has(className);
}

/** The pod or pod template in the object, unless it or its namespace has opted out. */
export function podToJudge(request: Request, context: Context): Pod | undefined {
  const { object, kind = kindOf(object), namespace = namespaceOf(object) } = request;
  const pod = kind && readPod(kind, object);
  return pod && !isExempt(pod, namespace, context) ? pod : undefined;
}

/** The pod or pod template in the object, if the webhook judges it. The commands also judge pods outside its scope. */
export function podToAdmit(request: Request, context: Context): Pod | undefined {
  const pod = podToJudge(request, context);
  return pod && isInScope(pod, request.namespace ?? namespaceOf(request.object), context.config) ? pod : undefined;
}

/** The subject for any pod, an exempt one included. Throws OverBudget where the pod is too costly to judge. */
export function podSubject(pod: Pod, namespace: string | undefined, stage: Stage, context: Context): PodSubject {
  const isScoped =
    !isExempt(pod, namespace, context) && !hasUnknownClass(pod, context) && isInScope(pod, namespace, context.config);
  return new PodSubject(pod, isScoped, stage, context);
}

function podDecision(request: Request, pod: Pod, stage: Stage, context: Context): Decision {
  const { object, namespace = namespaceOf(object) } = request;
  const isScoped = isInScope(pod, namespace, context.config);
  if (!isScoped && stage !== 'manifest') return ALLOWED;
  // An unknown class may bring selectors, tolerations or Hyper-V, so nothing can be said about the pod's nodes.
  const subject = hasUnknownClass(pod, context) ? undefined : new PodSubject(pod, isScoped, stage, context);
  const patch = subject && stage !== 'validating' ? podPatch(subject, context.config) : [];
  if (stage === 'mutating') return decision([], context, patch);

  const found = subject ? applyRules(podRules, subject, context) : applyRules(unknownClassRules, pod, context);
  // Refusing a mirror pod would only hide a pod that is already running.
  const mayDeny = isScoped && (pod.kind === 'Pod' ? !pod.isMirror : context.caller === 'check');
  const findings = withoutAllowed(found, object, pod).map((finding) => ({
    ...(mayDeny ? finding : asWarning(finding)),
    path: [...pod.path, ...finding.path],
  }));
  return decision(findings, context, patch);
}

function judgePod(request: Request, stage: Stage, context: Context): Decision {
  const pod = podToJudge(request, context);
  try {
    return pod ? podDecision(request, pod, stage, context) : ALLOWED;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return notJudged(
      pod?.kind,
      context,
      'it has too many affinity terms, tolerations or containers to compare with every node',
    );
  }
}

/** The kinds that have rules but hold no pod. */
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
  const findings = withoutAllowed(findingsOf(object), object);
  if (!oldObject || findings.length === 0) return findings;
  const identity = ({ rule, value }: Finding): string => `${rule} ${value}`;
  const inherited = new Set(findingsOf(oldObject).map(identity));
  return findings.map((finding) => (inherited.has(identity(finding)) ? asWarning(finding) : finding));
}

function judge(request: Request, stage: Stage, context: Context): Decision {
  const { object, oldObject, kind = kindOf(object) } = request;
  // Creation clears a deletionTimestamp, and only after the mutating webhooks have run.
  if (oldObject && (kind === 'Pod' || isBeingDeleted(object))) return ALLOWED;
  return isClusterScoped(kind)
    ? decision(clusterFindings(request, context), context)
    : judgePod(request, stage, context);
}

/** What the API server and the two webhooks together make of a manifest. It reads its arguments and changes none. */
export function decide(request: Request, context: Context): Decision {
  const judged = judge(request, 'manifest', context);
  const { object } = request;
  const ofManifest = withoutAllowed(applyRules(manifestRules, object, context), object);
  return ofManifest.length === 0
    ? judged
    : { ...judged, ...decision([...ofManifest, ...judged.findings], context, judged.patch) };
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
    return refused.some(({ action }) => action === 'deny') ? judged : decision(refused, context);
  }
  if (kind !== 'Pod') return ALLOWED;
  if (!oldObject) return judgePod(request, 'mutating', context);
  const [pod, old] = [readPod(kind, object), readPod(kind, oldObject)];
  return decision([], context, pod && old && restorePatch(pod, old));
}
