// Reaches a verdict on a pod, also where some of its images could not be read.
import { OverBudget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import { ARCH_LABEL } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import type { Context } from '../policy/rule.js';
import { isRead, readingsOf } from '../policy/programs/readings.js';
import { clip, listed, quote } from '../text/quote.js';
import { kindsOfNode, platformOf, type Fleet } from './fleet.js';
import { factsFromHosts } from './pod-on-fleet.js';
import { Comparison, type ObservedPod, type Assessment } from './comparison.js';

/** Why each image was not read. Undefined where no registry was asked. */
export type Unread = ReadonlyMap<string, string> | undefined;

function unknown(reason: string, fix: string): Assessment {
  return { verdict: 'unknown', reason, fix };
}

function unreadAssessment(images: readonly string[], unread: Unread, { later }: Comparison): Assessment {
  const stranded =
    later.landing.length === 0 ? ' As it is written, it would have no node, so it needs an edit too.' : '';
  const doubt = `so it is not known whether it runs on the new fleet.${stranded}`;
  const names = listed(images);
  if (!unread) {
    return unknown(`No registry was asked about ${names}, ${doubt}`, 'Run the plan again with --registry.');
  }
  const [first = ''] = images;
  return unknown(
    `${names} could not be read (${clip(unread.get(first) ?? 'it is not a container image', 300)}), ${doubt}`,
    "Check the image's name. If it is private, give a login with --authfile, or ask its owner which platforms it is built for.",
  );
}

/** The change takes a platform from the pod. Removing a pool does not, if the pod has other nodes that are like it. */
function losesPlatform(observed: ObservedPod, { today, later, fleet }: Comparison): boolean {
  const platformsOf = (nodes: readonly Node[]): Set<unknown> =>
    new Set(nodes.map((node) => platformOf(node, fleet.before)));
  const lost = today.landing.filter(fleet.isRetired);
  if (lost.length === 0) return observed.hasPodsOnRetired && fleet.change.retire.length > 0;
  // A pod with one platform and no node left can be led to any other node of that platform.
  const isLed = later.landing.length === 0 && platformsOf(today.landing).size === 1;
  const kept = platformsOf(isLed ? kindsOfNode(fleet.after, today.subject.scheduling) : later.landing);
  return [...platformsOf(lost)].some((platform) => !kept.has(platform));
}

/**
 * An image is taken to run where its pods are running. If the pod loses no platform, it is taken to run wherever it
 * can land today, since the change can then make things worse only by leading it somewhere new.
 */
function byEvidence(observed: ObservedPod, known: Comparison, images: readonly string[]): Assessment | undefined {
  const { fleet, today } = known;
  const needsProof = losesPlatform(observed, known);
  const assumed = new Map(known.images);
  for (const image of images) {
    const running = observed.hosts(image);
    const hosts: readonly Node[] = running.length > 0 || needsProof ? running : today.landing;
    if (hosts.length === 0) return undefined;
    assumed.set(image, factsFromHosts(hosts));
  }
  const comparison = new Comparison(observed, fleet, assumed);
  const assessment = comparison.assess();
  // The image may run on more than the evidence shows, so a node that seems unable to run it proves nothing.
  const { landing, runsOn } = comparison.later;
  if (assessment.verdict === 'rebuild' || (assessment.verdict === 'edit' && !landing.every(runsOn))) return undefined;
  if (!needsProof) return assessment;
  return {
    ...assessment,
    reason: `${assessment.reason} Its images were not read, so this rests on where its pods run today.`,
  };
}

/** The architectures of the Linux nodes among these. */
export function architecturesOf(nodes: readonly Node[]): string[] {
  return [...new Set(nodes.flatMap(({ os, labels }) => (os === 'linux' && labels.get(ARCH_LABEL)) || []))];
}

/** With --binaries, a pod is known to suit an architecture that is new to it only once its programs have been read. */
function unlessProgramsUnread(
  assessment: Assessment,
  observed: ObservedPod,
  { today, later, fleet }: Comparison,
): Assessment {
  if (!fleet.after.programs || assessment.verdict === 'rebuild') return assessment;
  const present = architecturesOf(today.landing);
  const offered = later.landing.length > 0 ? later.landing : later.nodes();
  const readings = readingsOf(today.pod, architecturesOf(offered), fleet.after).filter((reading) => {
    const usual = present.length === 1 ? present : architecturesOf(observed.hosts(reading.container.image));
    return reading.isMatched && !usual.includes(reading.nodeArchitecture) && !isRead(reading, fleet.after);
  });
  if (readings.length === 0) return assessment;
  const images = [...new Set(readings.map(({ container }) => container.image))];
  return unknown(
    `The program of ${listed(images)} was not read, so it is not known whether it runs on the new fleet.`,
    'The notes give the cause. Without --binaries, the plan goes by the manifests alone.',
  );
}

function judge(observed: ObservedPod, fleet: Fleet, unread: Unread): Assessment {
  const known = new Comparison(observed, fleet, fleet.before.images);
  const { today } = known;
  if (today.lacksClass) {
    return unknown(
      `Its RuntimeClass ${quote(today.pod.className)} was not found, so the nodes that it selects are not known.`,
      'Create the class, or make it readable: add it to --state, or ask for "list" on runtimeclasses.',
    );
  }
  if (today.pod.isMirror && observed.hasPodsOnRetired) {
    return unknown(
      'It is a static pod, which a file on a retired node defines.',
      "If the new nodes need it, check its images and put the file in their kubelets' static pod folder.",
    );
  }
  const images = today.needs.unread.map(({ image }) => image);
  if (!known.meetsChange) return known.assess();
  if (images.length === 0) return unlessProgramsUnread(known.assess(), observed, known);
  return (
    byEvidence(observed, known, images) ??
    (known.isDisplaced ? known.rebuild() : undefined) ??
    unreadAssessment(images, unread, known)
  );
}

export function assess(observed: ObservedPod, fleet: Fleet, unread: Unread): Assessment {
  try {
    return judge(observed, fleet, unread);
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return unknown(
      'Its nodeSelector or node affinity is too large to judge.',
      'Compare them with the new nodes yourself.',
    );
  }
}

/** Whether the pod's images could make a difference to its verdict. */
export function meetsChange(pod: JsonObject, hasPodsOnRetired: boolean, fleet: Fleet): boolean {
  // The webhook may steer a pod by its images, so the pod is taken as it would be without the webhook.
  const unplaced = (context: Context): Context => ({ ...context, config: { ...context.config, mode: 'audit' } });
  const bare = { ...fleet, before: unplaced(fleet.before), after: unplaced(fleet.after) };
  try {
    return new Comparison({ pod, locate: (path) => path, hasPodsOnRetired, hosts: () => [] }, bare, undefined)
      .meetsChange;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return false;
  }
}
