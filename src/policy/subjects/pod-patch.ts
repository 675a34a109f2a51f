import type { Context } from '../rule.js';
import { PLACEMENT_ANNOTATION } from '../../kube/names.js';
import type { Config } from '../config.js';
import { addedExpressions, changesPlacement } from '../placement/placement.js';
import type { PodSubject } from './pod.js';
import { annotationsPatch, selectorPatch, termsPatch, type Operation } from '../patch/operations.js';
import { writeRecord } from '../patch/record.js';
import { addToTerms } from '../patch/terms.js';

/** The handler annotations that the pod lacks, or has with a stale value. */
export function missingAnnotations({ pod, handler }: PodSubject, config: Config): Record<string, string> {
  const missing: Record<string, string> = {};
  // A mirror pod only reflects a file on its node, and the kubelet reads the file.
  if (pod.isMirror || handler === '') return missing;
  for (const [key, handlers] of config.pods.handlerAnnotations) {
    if (pod.annotations[key] !== handler && handlers.matches(handler)) missing[key] = handler;
  }
  return missing;
}

/** The patch applies to the pod, also where the pod is a workload's template. */
export function podPatch(subject: PodSubject, { config }: Context): Operation[] {
  const { pod, authored, placement } = subject;
  if (!subject.passage.isPatched) return [];
  const annotations = missingAnnotations(subject, config);
  if (changesPlacement(placement) || authored.scheduling !== pod.scheduling) {
    const record = writeRecord(placement);
    if (record !== pod.annotations[PLACEMENT_ANNOTATION]) annotations[PLACEMENT_ANNOTATION] = record;
  }

  // A manifest's patch lands on the pod after the API server has merged the class's nodeSelector into it.
  const hasSelector =
    pod.scheduling.nodeSelector.size > 0 || (!subject.passage.isAccepted && subject.scheduling.nodeSelector.size > 0);
  return selectorPatch(subject.current.nodeSelector, placement.scheduling.nodeSelector, hasSelector).concat(
    termsPatch(pod.spec, addToTerms(authored.terms, addedExpressions(placement))),
    annotationsPatch(pod, annotations),
  );
}
