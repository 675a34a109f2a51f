// Decides what a change to the fleet does to the pods of one template.
import { describeMisfit, whyNotFit } from '../kube/misfit.js';
import type { JsonObject } from '../kube/json.js';
import type { Node } from '../kube/node.js';
import { ARCH_LABEL } from '../kube/names.js';
import { fits } from '../kube/scheduling.js';
import { describeImage, describeInability } from '../policy/needs/inability.js';
import { describeProgramFault, programFaults, type ProgramFault } from '../policy/programs/readings.js';
import { clip, listed, quote } from '../text/quote.js';
import { osOf } from './change.js';
import type { Locate } from './field-change.js';
import { describeNodes, kindsOfNode, type Fleet } from './fleet.js';
import { describeFix, findFix, type DisplacedPod, type Fix } from './fix.js';
import { PodOnFleet, factsFromHosts, type Images } from './pod-on-fleet.js';

/** From the worst to the best. */
export const VERDICTS = ['rebuild', 'edit', 'unknown', 'moves', 'stays'] as const;

export type Verdict = (typeof VERDICTS)[number];

export interface Assessment {
  readonly verdict: Verdict;
  readonly reason: string;
  readonly fix?: string | undefined;
  /** The data from which `fix` was put into words, where the verdict is `edit`. */
  readonly found?: Fix | undefined;
  /** The images to rebuild, where the verdict is `rebuild`. */
  readonly blockedBy?: readonly string[];
}

/** A pod as its workload would create it, and what the workload's present pods show. */
export interface ObservedPod {
  readonly pod: JsonObject;
  readonly locate: Locate;
  readonly hasPodsOnRetired: boolean;
  /** The nodes on which each image is running. */
  readonly hosts: (image: string) => readonly Node[];
}

function rebuildPrograms(faults: readonly ProgramFault[]): Assessment {
  const distinct = (texts: string[]): string[] => [...new Set(texts)];
  return {
    verdict: 'rebuild',
    reason: `Its manifests suit the new fleet, but ${distinct(faults.map(describeProgramFault)).join(', and ')}.`,
    fix: distinct(
      faults.map(({ program, nodeArchitecture }) => `Build ${quote(program.path)} for ${nodeArchitecture}.`),
    ).join(' '),
    blockedBy: distinct(faults.map(({ container }) => container.image)),
  };
}

/** One pod on both sides of the change, given one set of facts about its images. */
export class Comparison implements DisplacedPod {
  readonly today: PodOnFleet;
  readonly later: PodOnFleet;

  constructor(
    private readonly observed: ObservedPod,
    readonly fleet: Fleet,
    readonly images: Images | undefined,
  ) {
    this.today = new PodOnFleet(observed.pod, fleet.before, images, fleet.samplesOf);
    this.later = new PodOnFleet(observed.pod, fleet.after, images);
  }

  /** The pod loses its class, or nodes that it runs on. One that runs nowhere today loses any node that it selects. */
  get isDisplaced(): boolean {
    const { landing, runsOn } = this.today;
    const lost = landing.filter(this.fleet.isRetired);
    const losesNodes = lost.some(runsOn) || (lost.length > 0 && !landing.some(runsOn));
    return this.later.lacksClass || this.observed.hasPodsOnRetired || losesNodes;
  }

  /** The change touches the pod's class, or a node that it can land on. If not, the pod stays whatever its images are. */
  get meetsChange(): boolean {
    const { today, later, fleet } = this;
    return this.isDisplaced || today.landing.some(fleet.isRetired) || later.landing.some(fleet.isNew);
  }

  /** The nodes that the pod runs on today or, if it runs on none, those that it selects. */
  get #homes(): readonly Node[] {
    const { landing, runsOn } = this.today;
    return landing.some(runsOn) ? landing.filter(runsOn) : landing;
  }

  /** It can land on added nodes that cannot run it. A Linux pod that can already land on Windows is no worse off. */
  get #isExposed(): boolean {
    const { today, later } = this;
    const wasAtHome = ({ os }: Node): boolean =>
      today.isSound || this.#homes.some((home) => home.os === os && today.runsOn(home));
    return later.landing.some((node) => this.fleet.isNew(node) && !later.runsOn(node) && wasAtHome(node));
  }

  /** A DaemonSet is there to serve nodes, so the nodes that remain do not make up for the added ones. */
  get #needsNewNodes(): boolean {
    const { today, fleet } = this;
    const isReplaced = (node: Node): boolean =>
      fleet.isRetired(node) && fleet.change.add.some((platform) => osOf(platform) === node.os);
    return today.pod.ofDaemonSet && (today.landing.some(isReplaced) || this.#isExposed);
  }

  /** A pod is not sent to another OS while its own has nodes, even if its images would run there. */
  readonly isWanted = (node: Node): boolean => {
    const homes = this.#homes;
    const isAtHome = homes.length === 0 || homes.some(({ os }) => os === node.os);
    if (!this.#needsNewNodes) return isAtHome;
    // A DaemonSet that the added nodes of another OS would take must be kept off them, and not be ported.
    const isServed = this.fleet.change.add.some((platform) => homes.some(({ os }) => os === osOf(platform)));
    return isAtHome && (this.fleet.isNew(node) || !isServed);
  };

  assess(): Assessment {
    const { today, later } = this;
    const gainsNodes = !today.landing.some(today.runsOn) && later.landing.some(this.fleet.isNew) && later.isSound;
    const onNewNodes = later.landing.filter(this.fleet.isNew).flatMap((node) => this.#programFaults(node));
    if (onNewNodes.length > 0) return rebuildPrograms(onNewNodes);
    if (!this.isDisplaced && !this.#isExposed && !gainsNodes) {
      const held = this.fleet.added.length > 0 ? this.#reliance(later.nodes().filter(this.fleet.isNew)) : '';
      return { verdict: 'stays', reason: `The change takes away nothing that it needs.${held}` };
    }
    if (later.isSound && later.landing.some(this.isWanted)) return this.#moves();
    return this.rebuild() ?? this.#edit();
  }

  /** Undefined where some wanted node can run all the images. */
  rebuild(): Assessment | undefined {
    const { today } = this;
    const wanted = this.#wanted();
    const faults = wanted
      .filter((node) => today.imagesFailingOn(node).length === 0)
      .map((node) => this.#programFaults(node));
    if (faults.some(({ length }) => length === 0)) return undefined;
    if (faults[0]) return rebuildPrograms(faults[0]);
    const [destination] = wanted;
    if (!destination) {
      const reason = 'No node of its operating system remains.';
      return { verdict: 'rebuild', reason, fix: 'Plan with --add to replace the nodes, or port it to another system.' };
    }
    const failing = today.imagesFailingOn(destination).map(({ image }) => image);
    const nodes = this.#describe([destination]);
    const causes = failing.map((image) => `${clip(image.container.image, 300)} is ${describeImage(image)}`);
    const blockedBy = [...new Set(failing.map(({ container }) => container.image))];
    const byTag = failing.some(({ source }) => source === 'tag');
    const rebuilt = new Map(this.images);
    for (const { container } of failing) rebuilt.set(container.image, factsFromHosts([destination]));
    const instead = this.later.landing.some(this.later.runsOn) ? 'keep this one off them' : 'delete this one';
    const next = new Comparison(this.observed, this.fleet, rebuilt);
    const found = next.later.isSound ? undefined : findFix(next, next.#wanted());
    return {
      verdict: 'rebuild',
      reason: [
        `The image ${causes.join(', and ')}, so it cannot run on the ${this.#describe(wanted)}.`,
        ...(byTag ? ['This rests on the tag, because the image was not read.'] : []),
      ].join(' '),
      fix: [
        `Rebuild ${listed(blockedBy, Infinity)} ${destination.os === 'windows' ? 'on a base image ' : ''}for ${nodes}.`,
        ...(found ? describeFix(found, this.observed.locate) : []),
        ...(today.pod.ofDaemonSet ? [`If another DaemonSet serves those nodes, ${instead} instead.`] : []),
      ].join(' '),
      blockedBy,
    };
  }

  /** Added nodes come first, since they replace the retired ones, and then the newest build. */
  #wanted(): Node[] {
    const { isNew, after } = this.fleet;
    const { scheduling } = this.today.subject;
    const rank = (node: Node): number => Number(isNew(node));
    return kindsOfNode(after, scheduling)
      .filter(this.isWanted)
      .sort(
        (a, b) =>
          rank(b) - rank(a) || (b.build ?? '').localeCompare(a.build ?? '') || a.taints.length - b.taints.length,
      );
  }

  #describe(nodes: readonly Node[]): string {
    return describeNodes(nodes, this.fleet.after);
  }

  #programFaults({ os, labels }: Node): ProgramFault[] {
    return os === 'linux' ? programFaults(this.today.pod, labels.get(ARCH_LABEL), this.fleet.after) : [];
  }

  /** The labels that the pod selects and only added nodes would have, if it has no node without them. */
  #assumedLabels(): string[] {
    const { landing, subject } = this.later;
    const { nodeSelector, terms = [] } = subject.scheduling;
    const inTerms = terms
      .flatMap(({ matchExpressions }) => matchExpressions)
      .filter(({ operator }) => operator === 'In' || operator === 'Exists');
    const keys = [...new Set([...nodeSelector.keys(), ...inTerms.map(({ key }) => key)])];
    const byNode = landing.map(({ labels }) =>
      keys.map((key) => `${key}=${labels.get(key) ?? ''}`).filter((label) => this.fleet.assumedLabels.has(label)),
    );
    return byNode.every(({ length }) => length > 0) ? [...new Set(byNode.flat())] : [];
  }

  /** Says what the pod needs the webhook for, as far as these nodes are concerned. */
  #reliance(nodes: readonly Node[]): string {
    const { subject, landing, runsOn } = this.later;
    const isOpen = (node: Node): boolean => fits(subject.scheduling, node);
    if (landing.length > 0 && !landing.some(isOpen)) return ' It relies on the webhook to give its pods a toleration.';
    const isHeld = subject.placement.additions.length > 0 && nodes.some((node) => isOpen(node) && !runsOn(node));
    return isHeld ? ' It relies on the webhook to keep its pods off the other nodes.' : '';
  }

  #moves(): Assessment {
    const { later } = this;
    const held = this.#reliance(later.nodes());
    const assumed = this.#assumedLabels();
    const kept = assumed.length > 0 ? ` It relies on the new nodes keeping ${listed(assumed)}.` : '';
    return { verdict: 'moves', reason: `It can run on the ${this.#describe(later.landing)} as it is.${held}${kept}` };
  }

  #edit(): Assessment {
    const { today, later, fleet } = this;
    // Such a DaemonSet, as for a pool's GPUs, would do harm on other nodes, so no change to it is offered.
    if (
      today.pod.ofDaemonSet &&
      !later.lacksClass &&
      later.landing.length === 0 &&
      fleet.added.length === 0 &&
      fleet.change.retire.length === 0
    ) {
      const fix = 'Delete it with the pool. If other nodes need it, select those instead.';
      return { verdict: 'edit', reason: 'It runs only on the nodes of the retired pool.', fix };
    }
    const destinations = this.#wanted().filter(
      (node) => this.today.imagesFailingOn(node).length === 0 && this.#programFaults(node).length === 0,
    );
    const found = findFix(this, destinations);
    const byHand = `Change its nodeSelector, node affinity or class so that it lands only on nodes that can run it. "runtimefit explain" shows why each node does not.`;
    return {
      verdict: 'edit',
      reason: this.#whyEdit(destinations),
      fix: (found ? describeFix(found, this.observed.locate) : [byHand]).join(' '),
      found,
    };
  }

  #whyEdit(destinations: readonly Node[]): string {
    const { later } = this;
    const { pod, subject } = later;
    if (later.lacksClass) {
      return `It uses the RuntimeClass ${quote(pod.className)}, and the API server refuses a pod whose class does not exist.`;
    }
    const unable = later.landing.find((node) => !later.runsOn(node));
    if (unable) {
      const why = later.needs.inabilities(unable).map(describeInability).join(', and ');
      return `It can land on ${this.#describe([unable])}, but such a node ${why}.`;
    }
    const [nearest] = destinations
      .map((node) => ({
        node,
        misfits: whyNotFit(subject.scheduling, node).filter(({ type }) => type !== 'unavailable'),
      }))
      .sort((a, b) => a.misfits.length - b.misfits.length);
    const start = `Its images would run on the ${this.#describe(nearest ? [nearest.node] : destinations)}`;
    if (pod.nodeName !== undefined) return `${start}, but its nodeName is ${quote(pod.nodeName)}, a retired node.`;
    const misfits = (nearest?.misfits ?? []).map((misfit) => {
      const isInherited = misfit.type === 'label' && subject.inherits(misfit.key);
      return describeMisfit(misfit) + (isInherited ? `, which its class ${quote(pod.className)} selects` : '');
    });
    if (misfits.length > 0) return `${start}, but those nodes are ${misfits.join(' and ')}.`;
    return `${start}, but the webhook keeps it off them, because its class ${quote(pod.className)} is for another build.`;
  }
}
