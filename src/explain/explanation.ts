// Why a class, a pod or a workload gets its patch and its nodes.
import { unbound } from '../gather/cluster/pod-shape.js';
import { describeVariants } from '../images/platform.js';
import { asObject, asString, type JsonObject } from '../kube/json.js';
import { IGNORE_LABEL, PLACEMENT_ANNOTATION } from '../kube/names.js';
import { nameOf, namespaceOf, type Kind } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import { readPod, type Pod } from '../kube/pod.js';
import { decide, hasUnknownClass, podSubject } from '../policy/decide.js';
import type { Needs } from '../policy/needs/needs.js';
import type { Operation } from '../policy/patch/operations.js';
import { podPatch } from '../policy/subjects/pod-patch.js';
import type { Context, Finding } from '../policy/rule.js';
import { ClassSubject } from '../policy/subjects/class.js';
import type { PodSubject } from '../policy/subjects/pod.js';
import type { Identity, ReportedFinding } from '../report/report.js';
import { quote } from '../text/quote.js';
import { describeBuild, labelOf } from '../windows/releases.js';
import type { Sourced, Target } from '../windows/target.js';
import { classScheduling } from './class-scheduling.js';
import { classRows, podRows, type NodeRow } from './node-rows.js';
import type { PodStatus } from './pod-status.js';
import { REASONS } from './reasons.js';

export interface ImageRow {
  readonly image: string;
  /** Where the platforms come from. Null where nothing is known about the image. */
  readonly source: 'registry' | 'tag' | null;
  readonly platforms: readonly string[];
}

export interface Explanation extends Identity {
  /** What Kubernetes says about a pod that is Pending or failing or, for a workload, about one such pod. */
  readonly status?: (PodStatus & { readonly pod: string }) | undefined;
  readonly summary: string;
  readonly class?: { readonly name: string; readonly handler: string } | undefined;
  /** What the class says about the nodes that its pods need. */
  readonly target?:
    Readonly<Record<'hostOs' | 'containerOs' | 'isolation' | 'build', Sourced<string> | undefined>> | undefined;
  /** The pod's `spec.os.name`. */
  readonly os?: string | undefined;
  readonly images?: readonly ImageRow[];
  /** The placement annotation of a pod that the webhook has placed. */
  readonly placed?: string | undefined;
  readonly patch: readonly Operation[];
  readonly nodes: readonly NodeRow[];
  readonly findings: readonly Pick<ReportedFinding, 'rule' | 'action' | 'field' | 'message'>[];
  /** For a class, the `scheduling` block that would place its pods without the webhook. */
  readonly scheduling?: JsonObject | undefined;
}

export function findingRows(findings: readonly Finding[]): Explanation['findings'] {
  return findings.map(({ rule, action, path, message }) => ({ rule, action, field: fieldOf(path), message }));
}

function targetRow({ hostOs, containerOs, isolation, build }: Target): Explanation['target'] {
  return { hostOs, containerOs, isolation, build: build && { ...build, value: labelOf(build.value) } };
}

function imageRows({ containers }: Pod, { images }: Needs): ImageRow[] {
  return [...new Set(containers.map(({ image }) => image))].map((image) => {
    const known = images.find(({ container }) => container.image === image);
    if (!known) return { image, source: null, platforms: [] };
    return known.source === 'tag'
      ? { image, source: 'tag', platforms: [`windows ${describeBuild(known.tag.build)}`] }
      : { image, source: 'registry', platforms: describeVariants(known.facts.variants) };
  });
}

function whyPlaced({ pod, placement, passage }: PodSubject, namespace: string | undefined, context: Context): string {
  const { view, config } = context;
  if (passage.isInScope) {
    const isIdle = config.mode === 'audit' && placement.additions.length > 0;
    return isIdle ? 'The configuration has mode: audit, so the webhook adds nothing.' : REASONS[placement.reason];
  }
  if (pod.optedOut) return `It is exempt from the webhook and from every rule, by its label ${IGNORE_LABEL}.`;
  if (view.ignoredNamespaces.has(namespace ?? '')) {
    return `It is exempt from the webhook and from every rule, by the label ${IGNORE_LABEL} on its namespace.`;
  }
  if (namespace === 'kube-system') return 'It is in kube-system, so it is never sent to the webhook.';
  return `It has no runtimeClassName and pods.scope is "${config.pods.scope}", so it is never sent to the webhook.`;
}

function ofClass(object: JsonObject, context: Context): Omit<Explanation, keyof Identity | 'findings'> {
  const subject = new ClassSubject(object, undefined, context);
  const { name, handler } = subject.runtimeClass;
  return {
    summary: REASONS[subject.placement.reason],
    class: { name, handler },
    target: targetRow(subject.target),
    patch: decide({ kind: 'Pod', object: { metadata: {}, spec: { runtimeClassName: name } } }, context).patch,
    nodes: classRows(subject, context),
    scheduling: classScheduling(subject, context),
  };
}

function ofPod(pod: Pod, object: JsonObject, context: Context): Omit<Explanation, keyof Identity | 'findings'> {
  const namespace = namespaceOf(object);
  if (hasUnknownClass(pod, context)) {
    const summary = `Its class ${quote(pod.className)} was not found, so the nodes that it can land on are not known.`;
    return { summary, patch: [], nodes: [] };
  }
  const subject = podSubject(pod, namespace, context);
  const { runtimeClass, needs } = subject;
  const { nodeName } = asObject(object.spec);
  const isBound = pod.kind === 'Pod' && nodeName !== pod.nodeName;
  const isWaiting = pod.kind === 'Pod' && pod.isPending && nodeName === undefined;
  const where = isBound ? `It is on the node ${quote(nodeName)}. ` : '';
  const when = (isBound || isWaiting) && subject.passage.isInScope ? 'If it were created now: ' : '';
  return {
    summary: where + when + whyPlaced(subject, namespace, context),
    class: runtimeClass && { name: runtimeClass.name, handler: runtimeClass.handler },
    target: runtimeClass && targetRow(subject.target),
    os: pod.os,
    images: imageRows(pod, needs),
    placed: asString(pod.annotations[PLACEMENT_ANNOTATION]),
    patch: podPatch(subject, context),
    nodes: podRows(subject, isWaiting, context),
  };
}

export function explanationOf(kind: Kind, object: JsonObject, context: Context): Explanation {
  const identity = { kind, namespace: namespaceOf(object), name: nameOf(object) };
  const decision = decide({ kind, object }, context);
  const findings = findingRows(decision.findings);
  if (decision.notJudged) {
    return { ...identity, summary: 'It is too complex to compare with every node.', patch: [], nodes: [], findings };
  }
  const pod = readPod(kind, kind === 'Pod' ? unbound(object) : object);
  return { ...identity, ...(pod ? ofPod(pod, object, context) : ofClass(object, context)), findings };
}
