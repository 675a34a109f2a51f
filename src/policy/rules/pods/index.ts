import type { Pod } from '../../../kube/pod.js';
import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { podHandlerRules } from '../handlers/index.js';
import { buildUnselected } from './build-unselected.js';
import { classMissing } from './class-missing.js';
import { daemonSetUnselected } from './daemonset-unselected.js';
import { imageBinaryMismatch } from './image-binary-mismatch.js';
import { imageIndexAmbiguous } from './image-index-ambiguous.js';
import { imagePlatform } from './image-platform.js';
import { imageTagMismatch } from './image-tag-mismatch.js';
import { osUnselected } from './os-unselected.js';
import { placementStale } from './placement-stale.js';
import { podBuildConflict } from './pod-build-conflict.js';
import { podClassConflict } from './pod-class-conflict.js';
import { podNeedsRegistry } from './pod-needs-registry.js';
import { podNoNodes } from './pod-no-nodes.js';
import { podOsConflict } from './pod-os-conflict.js';
import { podUnpatched } from './pod-unpatched.js';
import { podBuildInvalid } from './windows-build-invalid.js';

export const podRules: readonly Rule<PodSubject>[] = [
  ...podHandlerRules,
  podClassConflict,
  podBuildInvalid,
  podOsConflict,
  podBuildConflict,
  imageBinaryMismatch,
  imagePlatform,
  imageTagMismatch,
  imageIndexAmbiguous,
  placementStale,
  podNoNodes,
  podUnpatched,
  daemonSetUnselected,
  osUnselected,
  buildUnselected,
];

/** The rules that the webhook never runs, so its scope has no bearing on them. */
export const commandRules: readonly Rule<PodSubject>[] = [podNeedsRegistry];

/** The rules for a pod whose class is not known, about which the others can say nothing. */
export const unknownClassRules: readonly Rule<Pod>[] = [classMissing];

/** The rules whose finding is also written on a pod that suits none of its nodes. */
export const annotatedRules: readonly Rule<PodSubject>[] = [imagePlatform, podNoNodes];

/** The rules for a stored pod that never got its placement. */
export const unplacedRules: readonly Rule<PodSubject>[] = [podUnpatched];
