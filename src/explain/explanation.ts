import { asObject, asString, type JsonObject } from '../kube/json.js';
import { PLACEMENT_ANNOTATION } from '../kube/names.js';
import { countNodes, firstNames, type NodeGroup } from '../kube/node-index.js';
import { hasHandler, type Node } from '../kube/node.js';
import { nameOf, namespaceOf, type Kind } from '../kube/object.js';
import { fieldOf } from '../kube/path.js';
import { beforeBinding, classNameOf } from '../kube/pod.js';
import { misfits } from '../kube/scheduling.js';
import { ClassSubject } from '../policy/subjects/class.js';
import { decide, podSubjectOf } from '../policy/decide.js';
import { mayRun } from '../policy/placement/hosts.js';
import type { Operation } from '../policy/patch/operations.js';
import { PodSubject } from '../policy/subjects/pod.js';
import type { Context } from '../policy/rule.js';
import { quote } from '../text/quote.js';
import { describeBuild, labelOf } from '../windows/releases.js';
import { isolationOf, type Sourced } from '../windows/target.js';
import type { Identity, ReportedFinding } from '../report/report.js';
import { classScheduling } from './class-scheduling.js';
import { REASONS } from './reasons.js';

const MOST_NAMES = 3;

export interface NodeRow {
  readonly os: string | null;
  readonly build: string | null;
  readonly count: number;
  readonly examples: readonly string[];
  /** The scheduler may put the pod there. */
  readonly fits: boolean;
  /** Why it may not; or, where it may, why the pod would fail there. */
  readonly reasons: readonly string[];
}

export interface Explanation extends Identity {
  readonly summary: string;
  readonly class?: { readonly name: string; readonly handler: string };
  readonly target?: Readonly<Record<'hostOs' | 'containerOs' | 'isolation' | 'build', Sourced<string> | undefined>>;
  /** The placement annotation of a pod that we have placed. */
  readonly placed?: string | undefined;
  readonly patch: readonly Operation[];
  readonly nodes: readonly NodeRow[];
  readonly findings: readonly Pick<ReportedFinding, 'rule' | 'action' | 'field' | 'message'>[];
  /** For a class: what would make it right without the webhook. */
  readonly scheduling?: JsonObject | undefined;
}

function verdictOn(node: Node, subject: ClassSubject | PodSubject, context: Context): [boolean, string[]] {
  const { target, handler, placement } = subject;
  const isPod = subject instanceof PodSubject;
  const keptOff = [...misfits(placement.scheduling, node), ...(node.available ? [] : ['cordoned or not Ready'])];
  const build = isPod && !subject.hasWindowsBuild ? undefined : target.build?.value;
  const failures = [
    ...(build === undefined || mayRun(node, build, isolationOf(target), context.config.windows.releases)
      ? []
      : [`cannot run ${describeBuild(build)}`]),
    ...(hasHandler(node, handler) === false ? [`lacks the handler ${handler}`] : []),
  ];
  return keptOff.length > 0 ? [false, keptOff] : [true, failures];
}

function nodeRows(subject: ClassSubject | PodSubject, context: Context): NodeRow[] {
  const alike = new Map<string, { verdict: [boolean, string[]]; sample: Node; groups: NodeGroup[] }>();
  for (const group of context.view.nodes.groups(subject.placement.scheduling)) {
    const { sample } = group;
    const verdict = verdictOn(sample, subject, context);
    const key = JSON.stringify([!verdict[0], sample.os, sample.build, verdict[1]]);
    const entry = alike.get(key) ?? { verdict, sample, groups: [] };
    entry.groups.push(group);
    alike.set(key, entry);
  }
  return [...alike]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, { verdict, sample, groups }]) => ({
      os: sample.os ?? null,
      build: sample.build ?? null,
      count: countNodes(groups),
      examples: firstNames(groups, MOST_NAMES),
      fits: verdict[0],
      reasons: verdict[1],
    }));
}

function whyUnseen(className: string | undefined, { view }: Context): string {
  if (className === undefined) return 'It has no runtimeClassName, so it is never sent to the webhook.';
  if (!view.classes.has(className)) return `Its class ${quote(className)} was not found.`;
  return 'It is exempt, by the label runtimefit.dev/ignore or by its namespace.';
}

export function explanationOf(kind: Kind, object: JsonObject, context: Context): Explanation {
  const identity = { kind, namespace: namespaceOf(object), name: nameOf(object) };
  const unbound = beforeBinding(object);
  const subject =
    kind === 'RuntimeClass'
      ? new ClassSubject(object, undefined, context)
      : podSubjectOf({ kind, object: unbound }, context);
  if (!subject) {
    return { ...identity, summary: whyUnseen(classNameOf(kind, object), context), patch: [], nodes: [], findings: [] };
  }
  const { hostOs, containerOs, isolation, build } = subject.target;
  const { name, handler } = subject.runtimeClass;
  const isClass = subject instanceof ClassSubject;
  const bound =
    unbound === object ? '' : `It is on the node ${quote(asObject(object.spec).nodeName)}. If it were created now: `;
  const plainPod = { metadata: {}, spec: { runtimeClassName: name } };
  const pod = isClass ? undefined : subject.pod;
  return {
    ...identity,
    summary: bound + REASONS[subject.placement.reason],
    class: { name, handler },
    target: { hostOs, containerOs, isolation, build: build && { ...build, value: labelOf(build.value) } },
    placed: asString(pod?.annotations[PLACEMENT_ANNOTATION]),
    patch: decide(isClass ? { kind: 'Pod', object: plainPod } : { kind, object: unbound }, context).patch,
    nodes: nodeRows(subject, context),
    findings: decide({ kind, object }, context).findings.map(({ rule, action, path, message }) => ({
      rule,
      action,
      field: fieldOf(path),
      message,
    })),
    scheduling: isClass ? classScheduling(subject, context) : undefined,
  };
}
