// What would become of a pod that is created on a given fleet: where it could land, and where it could run.
import type { ImageFacts } from '../images/facts.js';
import { Budget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import { ARCH_LABEL } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import { namespaceOf } from '../kube/object.js';
import { readPod, type Pod } from '../kube/pod.js';
import { decide, podSubject } from '../policy/decide.js';
import type { ImageInability } from '../policy/needs/inability.js';
import { Needs } from '../policy/needs/needs.js';
import { hostOf } from '../policy/needs/hosts.js';
import { reachable } from '../policy/placement/placement.js';
import type { Context } from '../policy/rule.js';
import type { PodSubject } from '../policy/subjects/pod.js';
import { kindsOfNode, type Fleet } from './fleet.js';

export type Images = ReadonlyMap<string, ImageFacts>;

export function podOf(object: JsonObject): Pod {
  const pod = readPod('Pod', object);
  if (!pod) throw new TypeError('a Pod could not be read as one');
  return pod;
}

export class PodOnFleet {
  readonly pod: Pod;
  /** The pod as the webhook would see it and place it. */
  readonly subject: PodSubject;
  readonly needs: Needs;
  /** One node for each kind of node that the pod could land on. */
  readonly landing: readonly Node[];

  /** `images` decides where the pod can run. It may hold assumptions, so it has no part in placing the pod. */
  constructor(
    readonly object: JsonObject,
    readonly context: Context,
    images: Images | undefined,
    samplesOf: Fleet['samplesOf'] = ({ sample }) => [sample],
  ) {
    const pod = (this.pod = podOf(object));
    const subject = (this.subject = podSubject(pod, namespaceOf(object), context));
    this.needs =
      images === context.images
        ? subject.needs
        : new Needs(pod, subject.runtimeClass, { ...context, images }, new Budget());
    if (this.lacksClass) this.landing = [];
    else if (pod.nodeName === undefined) this.landing = reachable(subject.placement).flatMap(samplesOf);
    else this.landing = subject.node ? [subject.node] : [];
  }

  get lacksClass(): boolean {
    return this.pod.className !== undefined && !this.subject.runtimeClass;
  }

  /** One node for each kind of node that the fleet has. */
  nodes(): Node[] {
    return kindsOfNode(this.context, this.subject.placement.scheduling);
  }

  readonly runsOn = (node: Node): boolean => this.needs.inabilities(node).length === 0;

  imagesFailingOn(node: Node): readonly ImageInability[] {
    return this.needs.imageInabilities(hostOf(node, this.context.config.windows.releases));
  }

  /** The pod has a node, and can land on none where it would fail. */
  get isSound(): boolean {
    return this.landing.length > 0 && this.landing.every(this.runsOn);
  }

  get isAdmitted(): boolean {
    return decide({ kind: 'Pod', object: this.object }, this.context).allowed;
  }
}

/** What can be said of an image that is known to run on these nodes. It may well run on others too. */
export function factsFromHosts(hosts: Iterable<Node>): ImageFacts {
  const variants = [...hosts].map(({ os = 'linux', labels, build }) => {
    return { digest: '', os, architecture: labels.get(ARCH_LABEL) ?? 'amd64', osVersion: build, layers: undefined };
  });
  // A node that ran the image has pulled it, so the limits of pulling from an index are not held against it.
  return { found: true, digest: '', mediaType: 'application/vnd.oci.image.manifest.v1+json', variants };
}
