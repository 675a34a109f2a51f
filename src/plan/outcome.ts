// Reaches a verdict on a pod, also where some of its images could not be read.
import { OverBudget } from '../kube/budget.js';
import type { JsonObject } from '../kube/json.js';
import type { Node } from '../kube/node.js';
import type { Context } from '../policy/rule.js';
import { clip, listed, quote } from '../text/quote.js';
import type { Fleet } from './change.js';
import { factsFromHosts } from './prospect.js';
import { Comparison, type Case, type Outcome } from './comparison.js';

/** Why each image was not read. Undefined where no registry was asked. */
export type Unread = ReadonlyMap<string, string> | undefined;

function unknown(reason: string, fix: string): Outcome {
  return { verdict: 'unknown', reason, fix };
}

function unreadOutcome(images: readonly string[], unread: Unread, { later }: Comparison): Outcome {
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
function byEvidence(given: Case, known: Comparison, images: readonly string[]): Outcome | undefined {
  const { fleet, today } = known;
  const meetsRetired = given.hasPodsOnRetired || today.landing.some(fleet.isRetired);
  const assumed = new Map(known.images);
  for (const image of images) {
    const running = given.hosts(image);
    const hosts: readonly Node[] = running.length > 0 || meetsRetired ? running : today.landing;
    if (hosts.length === 0) return undefined;
    assumed.set(image, factsFromHosts(hosts));
  }
  const comparison = new Comparison(given, fleet, assumed);
  const outcome = comparison.outcome();
  // The image may run on more than the evidence shows, so a node that seems unable to run it proves nothing.
  const { landing, runsOn } = comparison.later;
  if (outcome.verdict === 'rebuild' || (outcome.verdict === 'edit' && !landing.every(runsOn))) return undefined;
  if (!meetsRetired) return outcome;
  return {
    ...outcome,
    reason: `${outcome.reason} Its images were not read, so this rests on where its pods run today.`,
  };
}

function judge(given: Case, fleet: Fleet, unread: Unread): Outcome {
  const known = new Comparison(given, fleet, fleet.before.images);
  const { today } = known;
  if (today.lacksClass) {
    return unknown(
      `Its RuntimeClass ${quote(today.pod.className)} was not found, so the nodes that it selects are not known.`,
      'Create the class, or make it readable: add it to --state, or ask for "list" on runtimeclasses.',
    );
  }
  if (today.pod.isMirror && given.hasPodsOnRetired) {
    return unknown(
      'It is a static pod, which a file on a retired node defines.',
      "If the new nodes need it, check its images and put the file in their kubelets' static pod folder.",
    );
  }
  const images = today.needs.unread.map(({ image }) => image);
  if (images.length === 0 || !known.meetsChange) return known.outcome();
  return (
    byEvidence(given, known, images) ??
    (known.isDisplaced ? known.rebuild() : undefined) ??
    unreadOutcome(images, unread, known)
  );
}

export function outcomeOf(given: Case, fleet: Fleet, unread: Unread): Outcome {
  try {
    return judge(given, fleet, unread);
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
