// The patch that the webhook gives a new pod.
import { asList, asString, asText } from '../../kube/json.js';
import { PLACEMENT_ANNOTATION, WARNING_ANNOTATION } from '../../kube/names.js';
import { annotationRoom, byteLength, mostBytes } from '../../kube/annotations.js';
import { tolerationFor } from '../../kube/taint.js';
import { quote } from '../../text/quote.js';
import {
  addTolerations,
  affinityPatch,
  annotationsPatch,
  removeToleration,
  selectorPatch,
  type Operation,
} from '../patch/operations.js';
import { indexOfPreferred, indexOfToleration, preferredOf } from '../patch/preferred.js';
import { writeRecord } from '../patch/record.js';
import { addToTerms } from '../patch/terms.js';
import { addedExpressions, changesPlacement } from '../placement/placement.js';
import { preferredTerm, taintOf } from '../placement/preference.js';
import type { Context } from '../rule.js';
import type { PodSubject } from './pod.js';

/** Keeps the annotations for which the pod has room, in their order. The API server would refuse it for the others. */
function fitting(wanted: Record<string, string>, { pod }: PodSubject): Record<string, string> {
  let room = annotationRoom(pod.annotations, mostBytes(wanted));
  if (room === Infinity) return wanted;
  const fits = ([key, value]: [string, string]): boolean => {
    const old = asString(pod.annotations[key]);
    const growth = byteLength(value) + (old === undefined ? key.length : -byteLength(old));
    if (growth > room) return false;
    room -= growth;
    return true;
  };
  return Object.fromEntries(Object.entries(wanted).filter(fits));
}

function handlerAnnotations({ pod, handler }: PodSubject, { config }: Context): Record<string, string> {
  const missing: Record<string, string> = {};
  // A mirror pod only reflects a file on its node, and the kubelet reads the file.
  if (pod.isMirror || handler === '') return missing;
  for (const [key, handlers] of config.pods.handlerAnnotations) {
    if (pod.annotations[key] !== handler && handlers.matches(handler)) missing[key] = handler;
  }
  return missing;
}

/** The handler annotations that the pod lacks, or has with a stale value, and has room for. */
export function missingAnnotations(subject: PodSubject, context: Context): Record<string, string> {
  return fitting(handlerAnnotations(subject, context), subject);
}

function annotationsOf(subject: PodSubject, warning: string | undefined, context: Context): Operation[] {
  const { pod, authored, placement, preference, webhookNeeds } = subject;
  const wanted = handlerAnnotations(subject, context);
  const isChanged =
    changesPlacement(placement) ||
    authored.scheduling !== pod.scheduling ||
    (preference.tolerates ?? preference.prefers ?? authored.preference.prefers) !== undefined;
  if (isChanged) {
    const excludedBy = [...authored.exclusions, ...(placement.exclusion?.expressions ?? [])].map(({ key }) => key);
    const { tolerates, prefers } = preference;
    const record = writeRecord({ additions: placement.additions, excludedBy, tolerates, prefers });
    if (record !== pod.annotations[PLACEMENT_ANNOTATION]) wanted[PLACEMENT_ANNOTATION] = record;
  }
  const old = pod.annotations[WARNING_ANNOTATION];
  if (warning !== undefined && warning !== old) wanted[WARNING_ANNOTATION] = warning;

  const added = fitting(wanted, subject);
  // An image that is now unread may still have the fault that an earlier warning names.
  const isWarningStale =
    old !== undefined &&
    warning === undefined &&
    !webhookNeeds.unread.some(({ image }) => asText(old).startsWith(quote(image)));
  const removed = [PLACEMENT_ANNOTATION, WARNING_ANNOTATION].filter((key) =>
    key in wanted ? !(key in added) && key in pod.annotations : key === WARNING_ANNOTATION && isWarningStale,
  );
  return annotationsPatch(pod, added, removed);
}

function tolerationsOf({ pod, authored, preference, current, passage }: PodSubject): Operation[] {
  const [before, after] = [authored.preference.tolerates, preference.tolerates];
  if (before === after) return [];
  const count = (passage.isAccepted ? asList(pod.spec.tolerations) : current.tolerations).length;
  const removal = before === undefined ? [] : [removeToleration(indexOfToleration(pod.spec, before), count)];
  return removal.concat(
    addTolerations(after === undefined ? [] : [tolerationFor(taintOf(after))], count > removal.length),
  );
}

/** The pod's preferred terms, or undefined where they stay as they are. */
function preferredTerms({ pod, authored, preference }: PodSubject): unknown[] | undefined {
  const [before, after] = [authored.preference.prefers, preference.prefers];
  if (before === after) return undefined;
  const ours = indexOfPreferred(pod.spec, before);
  const own = preferredOf(pod.spec).filter((_, index) => index !== ours);
  return after === undefined ? own : [...own, preferredTerm(after)];
}

/** The patch applies to the pod, also where the pod is a workload's template. `warning` is for a person to read. */
export function podPatch(subject: PodSubject, context: Context, warning?: string): Operation[] {
  const { pod, passage, authored, current, placement } = subject;
  if (!passage.isPatched) return [];
  // A manifest's patch lands on the pod after the API server has merged the class's scheduling into it.
  const hasSelector = (passage.isAccepted ? pod.scheduling : current).nodeSelector.size > 0;
  // Exclusions come first, because they stay in the term when the rest is taken out and added again.
  const expressions = [...(placement.exclusion?.expressions ?? []), ...addedExpressions(placement)];
  return selectorPatch(current.nodeSelector, placement.scheduling.nodeSelector, hasSelector).concat(
    affinityPatch(pod.spec, addToTerms(authored.terms, expressions), preferredTerms(subject)),
    tolerationsOf(subject),
    annotationsOf(subject, warning, context),
  );
}
