// Why a class, a pod or a workload gets its patch and its nodes.
import { unbound } from '../gather/cluster/pod-shape.js';
import { describeVariants } from '../images/platform.js';
import { asObject, asString, type JsonObject } from '../kube/json.js';
import { kindName } from '../kube/kinds.js';
import { IGNORE_LABEL, PLACEMENT_ANNOTATION } from '../kube/names.js';
import { nameOf, namespaceOf, type Kind } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import { hasItsNode, readPods, type Pod } from '../kube/pod.js';
import { decide, hasUnknownClass, podSubject } from '../policy/decide.js';
import type { Needs } from '../policy/needs/needs.js';
import type { Operation } from '../policy/patch/operations.js';
import { changesPlacement } from '../policy/placement/placement.js';
import type { Context, Finding } from '../policy/rule.js';
import { isSystemNamespace } from '../policy/scope.js';
import { ClassSubject } from '../policy/subjects/class.js';
import { groupVerdicts, podOfClass } from '../policy/subjects/node-verdicts.js';
import type { PodSubject } from '../policy/subjects/pod.js';
import type { Identity, ReportedFinding } from '../report/report.js';
import { quote } from '../text/quote.js';
import { describeBuild, labelOf } from '../windows/releases.js';
import type { Sourced, Target } from '../windows/target.js';
import { classScheduling, type ClassScheduling } from './class-scheduling.js';
import { nodeRows, type NodeRow } from './node-rows.js';
import type { PodStatus } from './pod-status.js';
import { claimRows, type ClaimRow } from './reasons.js';

export interface ImageRow {
  readonly image: string;
  /** Where the platforms come from. Null where nothing is known about the image. */
  readonly source: 'registry' | 'tag' | null;
  readonly platforms: readonly string[];
  /** Why no node can pull it, where its registry answered that it has no such image. */
  readonly missing?: string;
}

/** The explanation of a pod, or of one pod template. */
export interface PodExplanation {
  /** The template's field, in an object that has several. */
  readonly template?: string;
  readonly summary: string;
  readonly class?: { readonly name: string; readonly handler: string } | undefined;
  /** What the class says about the nodes that its pods need. */
  readonly target?:
    Readonly<Record<'hostOs' | 'containerOs' | 'isolation' | 'build', Sourced<string> | undefined>> | undefined;
  /** The pod's `spec.os.name`. */
  readonly os?: string | undefined;
  readonly images?: readonly ImageRow[] | undefined;
  /** The placement annotation of a pod that the webhook has placed. */
  readonly placed?: string | undefined;
  /** The evidence about the pod's nodes, strongest first. */
  readonly claims?: readonly ClaimRow[];
  readonly patch: readonly Operation[];
  readonly nodes: readonly NodeRow[];
  readonly nodePools?: readonly NodeRow[];
}

/** An object with several pod templates is explained by its first, and by the others under `otherTemplates`. */
export interface Explanation extends Identity, PodExplanation, Partial<ClassScheduling> {
  /** What Kubernetes says about a pod that is Pending or failing or, for a workload, about one such pod. */
  readonly status?: (PodStatus & { readonly pod: string }) | undefined;
  readonly otherTemplates?: readonly PodExplanation[];
  readonly findings: readonly Pick<ReportedFinding, 'rule' | 'action' | 'field' | 'message'>[];
}

export function findingRows(findings: readonly Finding[]): Explanation['findings'] {
  return findings.map(({ rule, action, path, message }) => ({ rule, action, field: fieldOf(path), message }));
}

function targetRow({ hostOs, containerOs, isolation, build }: Target): Explanation['target'] {
  return { hostOs, containerOs, isolation, build: build && { ...build, value: labelOf(build.value) } };
}

function imageRows({ containers, imageVolumes }: Pod, needs: Needs, { images }: Context): ImageRow[] {
  const holders = new Map([...containers, ...imageVolumes].map((holder) => [holder.image, holder]));
  holders.delete('');
  return [...holders.values()].map(({ image, isNeverPulled }): ImageRow => {
    const facts = isNeverPulled ? undefined : images?.get(image);
    if (facts?.found && facts.variants.length > 0)
      return { image, source: 'registry', platforms: describeVariants(facts.variants) };
    const missing = facts?.found === false && { missing: facts.why ?? 'the registry has no such image' };
    const known = needs.images.find(({ container }) => container.image === image);
    return known?.source === 'tag'
      ? { image, source: 'tag', platforms: [`windows ${describeBuild(known.tag.build)}`], ...missing }
      : { image, source: null, platforms: [], ...missing };
  });
}

function whatIsAdded({ pod, placement, preference }: PodSubject, { config }: Context): string {
  if (config.mode !== 'enforce') return `The configuration has mode: ${config.mode}, so nothing places the pod.`;
  if (hasItsNode(pod)) return 'The pod has its node without the scheduler choosing one, so no placement is added.';
  const architecture = preference.prefers ?? preference.tolerates;
  const preferred =
    architecture === undefined ? '' : ` Its images run on ${architecture}, which pods.preferArchitecture names.`;
  if (changesPlacement(placement)) return `The webhook keeps the pod off nodes that cannot run it.${preferred}`;
  return placement.verdicts.length === 0 && !placement.exclusion
    ? 'No class, spec.os, manifest or tag rules out a node, so no placement is added.'
    : `No claim narrows the pod.${preferred}`;
}

function whyPlaced(subject: PodSubject, namespace: string | undefined, context: Context): string {
  const { view, config } = context;
  if (subject.passage.isInScope) return whatIsAdded(subject, context);
  if (subject.pod.optedOut) return `It is exempt from the webhook and from every rule, by its label ${IGNORE_LABEL}.`;
  if (view.ignoredNamespaces.has(namespace ?? '')) {
    return `It is exempt from the webhook and from every rule, by the label ${IGNORE_LABEL} on its namespace.`;
  }
  if (config.mode === 'no-webhook') return whatIsAdded(subject, context);
  if (isSystemNamespace(namespace)) return `It is in ${namespace ?? ''}, so it is never sent to the webhook.`;
  return `It has no runtimeClassName and pods.scope is "${config.pods.scope}", so it is never sent to the webhook.`;
}

function without(summary: string): PodExplanation {
  return { summary, patch: [], nodes: [] };
}

function ofPod(pod: Pod, object: JsonObject, patch: readonly Operation[], context: Context): PodExplanation {
  const namespace = namespaceOf(object);
  if (hasUnknownClass(pod, context)) {
    return without(`Its class ${quote(pod.className)} was not found, so the nodes that it can land on are not known.`);
  }
  const subject = podSubject(pod, namespace, context);
  const { runtimeClass, needs, passage, placement, advice } = subject;
  const { nodeName } = asObject(object.spec);
  const isBound = pod.kind === 'Pod' && nodeName !== pod.nodeName;
  const isWaiting = pod.kind === 'Pod' && pod.isPending && nodeName === undefined;
  const where = isBound ? `It is on the node ${quote(nodeName)}. ` : '';
  const when = (isBound || isWaiting) && passage.isInScope ? 'If it were created now: ' : '';
  return {
    summary: where + when + whyPlaced(subject, namespace, context),
    class: runtimeClass && { name: runtimeClass.name, handler: runtimeClass.handler },
    target: runtimeClass && targetRow(subject.target),
    os: pod.os,
    images: imageRows(pod, needs, context),
    placed: asString(pod.annotations[PLACEMENT_ANNOTATION]),
    claims: claimRows(passage.isPatched && !hasItsNode(pod) ? placement : advice, subject.handler, context),
    patch,
    ...nodeRows(groupVerdicts(subject, isWaiting, context)),
  };
}

/** Explains each pod in the object. A pod that has been bound is taken as it was before. */
function ofPods(kind: Kind, object: JsonObject, context: Context): [PodExplanation, ...PodExplanation[]] {
  const fresh = kind === 'Pod' ? unbound(object) : object;
  const { patch, patches, notJudged } = decide({ kind, object: fresh }, context);
  if (notJudged) return [without('It is too complex to compare with every node.')];
  const pods = readPods(kind, fresh, context.config);
  const [first = without('It has no pod template.'), ...others] = pods.map((pod): PodExplanation => {
    const template = fieldOf(pod.path);
    const own = patches ? patches.find(({ path }) => fieldOf(path) === template)?.patch : !pod.optedOut && patch;
    return { ...(pods.length > 1 && { template }), ...ofPod(pod, object, own || [], context) };
  });
  return [first, ...others];
}

export function explanationOf(kind: Kind, object: JsonObject, context: Context): Explanation {
  const identity = { kind: kindName(kind), namespace: namespaceOf(object), name: nameOf(object) };
  const findings = findingRows(decide({ kind, object }, context).findings);
  if (kind === 'RuntimeClass') {
    const [ofItsPod] = ofPods('Pod', podOfClass(identity.name), context);
    const scheduling = classScheduling(new ClassSubject(object, undefined, context), context);
    return { ...identity, ...ofItsPod, images: undefined, ...scheduling, findings };
  }
  const [first, ...otherTemplates] = ofPods(kind, object, context);
  return { ...identity, ...first, ...(otherTemplates.length > 0 && { otherTemplates }), findings };
}
