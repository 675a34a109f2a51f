// Reaches a verdict on a pod, also where some of its images could not be read.
import { OverBudget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import type { Node } from '../kube/node.js';
import type { Context } from '../policy/rule.js';
import { clip, listed, quote } from '../text/quote.js';
import type { Fleet } from './change.js';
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
    "Check the image's name. If it is private, give a login with --authfile, or ask its owner which Windows versions it is built for.",
  );
}

/**
 * An image is taken to run where its pods are running. If the pod cannot land on a retired node, it is taken to run
 * wherever it can land today, since the change can then make things worse only by leading it somewhere new.
 */
function byEvidence(observed: ObservedPod, known: Comparison, images: readonly string[]): Assessment | undefined {
  const { fleet, today } = known;
  const meetsRetired = observed.hasPodsOnRetired || today.landing.some(fleet.isRetired);
  const assumed = new Map(known.images);
  for (const image of images) {
    const running = observed.hosts(image);
    const hosts: readonly Node[] = running.length > 0 || meetsRetired ? running : today.landing;
    if (hosts.length === 0) return undefined;
    assumed.set(image, factsFromHosts(hosts));
  }
  const comparison = new Comparison(observed, fleet, assumed);
  const assessment = comparison.assess();
  // The image may run on more than the evidence shows, so a node that seems unable to run it proves nothing.
  const { landing, runsOn } = comparison.later;
  if (assessment.verdict === 'rebuild' || (assessment.verdict === 'edit' && !landing.every(runsOn))) return undefined;
  if (!meetsRetired) return assessment;
  return {
    ...assessment,
    reason: `${assessment.reason} Its images were not read, so this rests on where its pods run today.`,
  };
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
  if (images.length === 0 || !known.meetsChange) return known.assess();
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
    return new Comparison({ pod, base: [], hasPodsOnRetired, hosts: () => [] }, bare, undefined).meetsChange;
  } catch (error) {
    if (!(error instanceof OverBudget)) throw error;
    return false;
  }
}
