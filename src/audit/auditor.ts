import type { Evidence } from '../gather/cluster/evidence.js';
import { isRunning, namesItsNode, shapeOf, unbound } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { asList, asName, asObject } from '../kube/json.js';
import { ARCH_LABEL } from '../kube/names.js';
import { isBeingDeleted, nameOf } from '../kube/object.js';
import { poolsOfNode } from '../kube/openshift.js';
import { decide, podsToJudge, type Request } from '../policy/decide.js';
import { podPatch } from '../policy/subjects/pod-patch.js';
import { changesPlacement } from '../policy/placement/placement.js';
import type { Context, Finding } from '../policy/rule.js';
import type { PodSubject } from '../policy/subjects/pod.js';
import { coverageOf } from '../report/coverage.js';
import { describeIdentity, type Identity, type Report } from '../report/report.js';
import { quote } from '../text/quote.js';
import { WorkloadFindings, isOwnedPod, type Alike } from './findings.js';
import { isAstray, neededAtCreation, outgrown, placedAfresh, unplacedFindings } from './stored-pod.js';

/** A pod on a node that cannot run it. */
export interface AstrayPod extends Identity {
  /** If it is deleted, a controller makes another, which may get a better node. */
  readonly isReplaced: boolean;
}

/** Judges workloads and pods as they stream past, and keeps only what it will report. */
export class Auditor {
  readonly classesInUse = new Set<string>();
  readonly astray = new Map<string, AstrayPod>();
  readonly #findings: WorkloadFindings;
  /** The workloads whose template, or a pod in its place, has been judged. */
  readonly #templates = new Set<string>();

  constructor(
    private readonly context: Context,
    private readonly report: Report,
    private readonly evidence: Evidence,
    /** Puts the facts about these objects' images into the context. */
    private readonly readImages: (requests: readonly Request[]) => Promise<void>,
  ) {
    this.#findings = new WorkloadFindings(report);
  }

  /** The API server lists pods by name, so the pods of one workload arrive together. */
  async judgePage(members: readonly Member[]): Promise<void> {
    const groups = new Map<unknown, [Member, ...Member[]]>();
    for (const member of members) {
      if (member.isFinished) continue;
      const key = isOwnedPod(member) ? this.#keyOf(member) : member;
      const group = groups.get(key);
      if (group) group.push(member);
      else groups.set(key, [member]);
    }
    await this.readImages([...groups.values()].flatMap(([first]) => this.#requestsToRead(first)));
    for (const group of groups.values()) this.#judge(group);
    // A pod that its kubelet refused has ended, so finished pods are looked at here too.
    for (const member of members) if (member.kind === 'Pod') this.#observe(member);
  }

  #requestOf(member: Member): Request {
    const { kind, object, workload } = member;
    return { kind, object, namespace: workload.namespace, owner: this.#findings.ownerOf(member) };
  }

  /** Which programs are read depends on the nodes that a pod can land on, and a pod may stand for its template. */
  #requestsToRead(member: Member): Request[] {
    const request = this.#requestOf(member);
    const mayStand = isOwnedPod(member) && !this.#templates.has(describeIdentity(member.workload));
    return mayStand ? [request, { ...request, object: unbound(member.object) }] : [request];
  }

  /** Holds all that the rules read of a pod, with the kind of its node in place of the node's name. */
  #keyOf({ workload, object }: Member): string {
    const nodeName = asName(asObject(object.spec).nodeName);
    const { view, config, programs } = this.context;
    const node = view.nodes.get(nodeName ?? '');
    const pools = node && view.pools && poolsOfNode(node, view.pools);
    const host = node
      ? [node.os, node.labels.get(ARCH_LABEL), node.build, node.handlers, node.runtime, pools]
      : nodeName;
    const { phase, conditions } = asObject(object.status);
    const waits = nodeName === undefined && asList(conditions).map((condition) => asObject(condition).reason);
    const state = [phase, waits, isRunning(object), namesItsNode(object)];
    return JSON.stringify([workload, host, state, shapeOf(object, config, programs !== undefined)]);
  }

  #judge(group: Alike): void {
    const [member] = group;
    const request = this.#requestOf(member);
    const decision = decide(request, this.context);
    const coverage = coverageOf(request, this.context, decision);
    group.forEach(() => this.report.tally(coverage, member.workload));
    this.#noteClasses(member, decision.findings);
    const subjects = decision.notJudged ? [] : placedAfresh(request, this.context);
    if (member.kind === 'Pod') this.#judgePods(group, decision.findings, subjects[0]);
    else {
      this.#findings.noteTemplate(member);
      this.#findings.add(decision.findings, group, false);
    }

    const workload = describeIdentity(member.workload);
    if (subjects.length === 0 || this.#templates.has(workload)) return;
    if (member.workload.kind !== 'Pod') this.#templates.add(workload);
    if (isOwnedPod(member)) this.#judgeAsTemplate(member, decision.findings);
    for (const subject of subjects) {
      const isPlaced = changesPlacement(subject.placement) || Object.values(subject.preference).some(Boolean);
      const patch = isPlaced && !subject.authored.record ? podPatch(subject, this.context) : [];
      if (patch.length > 0) this.report.patches.push({ ...member.workload, patch });
    }
  }

  #judgePods(group: Alike, findings: readonly Finding[], subject: PodSubject | undefined): void {
    const [member] = group;
    const astray = subject !== undefined && isAstray(member, subject, this.context);
    if (astray) group.forEach((pod) => this.#noteAstray(pod));
    const isStale = findings.some(({ rule }) => rule === 'placement-stale');
    this.#findings.add(findings, group, astray || isStale);
    // The finding about a pod's node names the pod already, and says more.
    if (subject && !(astray && findings.length > 0)) this.#judgeUnplaced(group, subject);
  }

  /** A pod that needed no placement when it was created shows no outage, and it needs none once it has its node. */
  #judgeUnplaced(group: Alike, subject: PodSubject): void {
    const [first] = group;
    const findings = unplacedFindings(first, this.#requestOf(first), this.context);
    if (findings.length === 0) return;
    const wasNeeded = neededAtCreation(subject, this.context);
    const isWaiting = asObject(first.object.spec).nodeName === undefined;
    const [missed, others] = [[], []] as [Member[], Member[]];
    for (const pod of group) (wasNeeded(pod.object) ? missed : others).push(pod);
    this.#findings.add(findings, missed, true);
    if (isWaiting) this.#findings.add(findings.map(outgrown), others, true);
  }

  /** Where a workload's template cannot be read, as with a custom controller, one of its pods stands for the next. */
  #judgeAsTemplate(member: Member, found: readonly Finding[]): void {
    const object = unbound(member.object);
    if (object === member.object) return;
    const { findings } = decide({ ...this.#requestOf(member), object: { ...object, status: undefined } }, this.context);
    const further = findings.filter(({ rule }) => !found.some((finding) => finding.rule === rule));
    this.#findings.add(further, [member], false);
  }

  #observe(member: Member): void {
    const failures = this.evidence.observe(member.object, this.context, this.#findings.ownerOf(member));
    this.#findings.add(failures, [member], true);
    if (failures.length > 0 && !member.isFinished) this.#noteAstray(member);
  }

  #noteAstray({ object, workload: { namespace }, isReplaced }: Member): void {
    if (isBeingDeleted(object)) return;
    const pod = { kind: 'Pod', namespace, name: nameOf(object), isReplaced: isReplaced && !namesItsNode(object) };
    this.astray.set(describeIdentity(pod), pod);
  }

  #noteClasses(member: Member, findings: readonly Finding[]): void {
    for (const { className: name } of podsToJudge(this.#requestOf(member), this.context)) {
      if (name === undefined || this.classesInUse.has(name)) continue;
      this.classesInUse.add(name);
      if (this.context.view.classes.has(name) || findings.some(({ rule }) => rule === 'class-missing')) continue;
      const message = `the class ${quote(name)}, used by ${describeIdentity(member.workload)}, was not found, so its pods were not checked`;
      this.report.notes.push({ message });
    }
  }
}
