import { BUILD_LABEL, OS_LABEL, PLACEMENT_ANNOTATION } from '../../kube/names.js';
import type { Config } from '../config.js';
import { addAffinity, addEntries, addToTerm, hasKeys, notIn, type Operation } from './operations.js';
import { addedSelector, changesPlacement } from '../placement/place.js';
import type { PodSubject } from '../subjects/pod.js';
import { readRecord, writeRecord } from './record.js';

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

/** When the webhook is called again for one pod, what the first call added stays on record. */
function recordOf({ pod, target, placement }: PodSubject): string {
  const earlier = readRecord(pod.annotations);
  const nodeSelector = addedSelector(placement);
  for (const key of earlier ? [OS_LABEL, BUILD_LABEL] : []) {
    const value = earlier?.nodeSelector.get(key);
    if (value !== undefined && pod.scheduling.nodeSelector.get(key) === value) nodeSelector[key] = value;
  }
  const excluded = placement.excludes?.builds;
  return writeRecord(nodeSelector, excluded, {
    os: OS_LABEL in nodeSelector ? target.hostOs?.source : undefined,
    build: excluded || BUILD_LABEL in nodeSelector ? target.build?.source : undefined,
  });
}

/** Against the pod, also where it is a workload's template. */
export function podPatch(subject: PodSubject, config: Config): Operation[] {
  if (config.mode === 'audit') return [];
  const { pod, placement } = subject;
  const annotations = missingAnnotations(subject, config);
  if (changesPlacement(placement)) annotations[PLACEMENT_ANNOTATION] = recordOf(subject);

  // A manifest's patch lands on the pod as the API server's RuntimeClass plugin leaves it.
  const { nodeSelector } = subject.stage === 'manifest' ? subject.scheduling : pod.scheduling;
  const patch = addEntries('/spec/nodeSelector', nodeSelector.size > 0, addedSelector(placement));
  if (placement.excludes) {
    const requirement = notIn(placement.excludes.builds);
    const { terms } = placement.excludes;
    if (!terms) patch.push(addAffinity(pod.spec, requirement));
    for (const term of terms ?? []) patch.push(addToTerm(pod.spec, term, requirement, '-'));
  }
  const annotate = addEntries('/metadata/annotations', hasKeys(pod.annotations), annotations);
  // A template may have no metadata at all.
  if (annotate.length > 0 && !pod.hasMetadata)
    return [...patch, { op: 'add', path: '/metadata', value: { annotations } }];
  return patch.concat(annotate);
}
