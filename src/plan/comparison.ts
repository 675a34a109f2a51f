// Decides what a change to the fleet does to the pods of one template.
import { describeMisfit, whyNotFit } from '../kube/misfit.js';
import type { JsonObject } from '../kube/json.js';
import type { Node } from '../kube/node.js';
import type { Path } from '../kube/path.js';
import { fits } from '../kube/scheduling.js';
import { describeImage, describeInability } from '../policy/needs/inability.js';
import { clip, listed, quote } from '../text/quote.js';
import type { Fleet } from './change.js';
import { describeFix, findFix, type DisplacedPod } from './fix.js';
import { PodOnFleet, describeNodes, factsFromHosts, type Images } from './pod-on-fleet.js';

/** From the worst to the best. */
export const VERDICTS = ['rebuild', 'edit', 'unknown', 'moves', 'stays'] as const;

export type Verdict = (typeof VERDICTS)[number];

export interface Assessment {
  readonly verdict: Verdict;
  readonly reason: string;
  readonly fix?: string | undefined;
}

/** A pod as its workload would create it, and what the workload's present pods show. */
export interface ObservedPod {
  readonly pod: JsonObject;
  /** The path from the workload to its pod template. */
  readonly base: Path;
  readonly hasPodsOnRetired: boolean;
  /** The nodes on which each image is running. */
  readonly hosts: (image: string) => readonly Node[];
}

const STAYS: Assessment = { verdict: 'stays', reason: 'The change takes away nothing that it needs.' };

/** One pod on both sides of the change, given one set of facts about its images. */
export class Comparison implements DisplacedPod {
  readonly today: PodOnFleet;
  readonly later: PodOnFleet;

  constructor(
    private readonly observed: ObservedPod,
    readonly fleet: Fleet,
    readonly images: Images | undefined,
  ) {
    this.today = new PodOnFleet(observed.pod, fleet.before, images);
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

  /** It can land on added nodes that cannot run it. A Linux pod that can already land on Windows is no worse off. */
  get #isExposed(): boolean {
    const { today, later } = this;
    const wasAtHome = today.isSound || today.landing.some((node) => node.os === 'windows' && today.runsOn(node));
    return wasAtHome && later.landing.some((node) => this.fleet.isNew(node) && !later.runsOn(node));
  }

  /** A DaemonSet is there to serve nodes, so the nodes that remain do not make up for the added ones. */
  get #needsNewNodes(): boolean {
    const { today, fleet } = this;
    return today.pod.ofDaemonSet && fleet.added.length > 0 && (today.landing.some(fleet.isRetired) || this.#isExposed);
  }

  /** A pod is not sent to another OS while its own has nodes, even if its images would run there. */
  readonly isWanted = (node: Node): boolean => {
    if (this.#needsNewNodes) return this.fleet.isNew(node);
    const { landing, runsOn } = this.today;
    const homes = landing.some(runsOn) ? landing.filter(runsOn) : landing;
    return homes.length === 0 || homes.some(({ os }) => os === node.os);
  };

  assess(): Assessment {
    const { today, later } = this;
    const gainsNodes = !today.landing.some(today.runsOn) && later.landing.some(this.fleet.isNew) && later.isSound;
    if (!this.isDisplaced && !this.#isExposed && !gainsNodes) return STAYS;
    if (later.isSound && later.landing.some(this.isWanted)) return this.#moves();
    return this.rebuild() ?? this.#edit();
  }

  /** Undefined where some wanted node can run all the images. */
  rebuild(): Assessment | undefined {
    const { today } = this;
    const wanted = this.#wanted();
    if (wanted.some((node) => today.imagesFailingOn(node).length === 0)) return undefined;
    const [destination] = wanted;
    if (!destination) {
      const reason = 'No node of its operating system remains.';
      return { verdict: 'rebuild', reason, fix: 'Plan with --add to replace the nodes, or port it to another system.' };
    }
    const failing = today.imagesFailingOn(destination).map(({ image }) => image);
    const nodes = this.#describe([destination]);
    const causes = failing.map((image) => `${clip(image.container.image, 300)} is ${describeImage(image)}`);
    const byTag = failing.some(({ source }) => source === 'tag');
    const rebuilt = new Map(this.images);
    for (const { container } of failing) rebuilt.set(container.image, factsFromHosts([destination]));
    const next = new Comparison(this.observed, this.fleet, rebuilt);
    const edits = next.later.isSound ? undefined : findFix(next, next.#wanted());
    return {
      verdict: 'rebuild',
      reason: [
        `The image ${causes.join(', and ')}, so it cannot run on the ${this.#describe(wanted)}.`,
        ...(byTag ? ['This rests on the tag, because the image was not read.'] : []),
      ].join(' '),
      fix: [
        `Rebuild ${listed(
          failing.map(({ container }) => container.image),
          Infinity,
        )} on a base image for ${nodes}.`,
        ...(edits ? describeFix(edits, this.observed.base) : []),
        ...(today.pod.ofDaemonSet ? ['If another DaemonSet serves those nodes, delete this one instead.'] : []),
      ].join(' '),
    };
  }

  /** Added nodes come first, since they replace the retired ones, and then the newest build. */
  #wanted(): Node[] {
    const { isNew, after } = this.fleet;
    const { scheduling } = this.today.subject;
    const rank = (node: Node): number => Number(isNew(node));
    return after.view.nodes
      .groups(scheduling)
      .map(({ sample }) => sample)
      .filter(this.isWanted)
      .sort(
        (a, b) =>
          rank(b) - rank(a) || (b.build ?? '').localeCompare(a.build ?? '') || a.taints.length - b.taints.length,
      );
  }

  #describe(nodes: readonly Node[]): string {
    return describeNodes(nodes, this.fleet.after.config.windows.releases);
  }

  #moves(): Assessment {
    const { later } = this;
    const { scheduling, placement } = later.subject;
    const isHeld =
      placement.additions.length > 0 && later.nodes().some((node) => fits(scheduling, node) && !later.runsOn(node));
    const held = isHeld ? ' It relies on the webhook to keep its pods off the other nodes.' : '';
    return { verdict: 'moves', reason: `It can run on the ${this.#describe(later.landing)} as it is.${held}` };
  }

  #edit(): Assessment {
    const destinations = this.#wanted().filter((node) => this.today.imagesFailingOn(node).length === 0);
    const fix = findFix(this, destinations);
    const byHand = `Change its nodeSelector, node affinity or class so that it lands only on nodes that can run it. "runtimefit explain" shows why each node does not.`;
    return {
      verdict: 'edit',
      reason: this.#whyEdit(destinations),
      fix: fix ? describeFix(fix, this.observed.base).join(' ') : byHand,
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
