import type { Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { podHandlerRules } from '../handlers/index.js';
import { daemonSetUnselected } from './daemonset-unselected.js';
import { imagePlatform } from './image-platform.js';
import { imageTagMismatch } from './image-tag-mismatch.js';
import { podBuildConflict } from './pod-build-conflict.js';
import { podNoNodes } from './pod-no-nodes.js';
import { podOsConflict } from './pod-os-conflict.js';
import { podUnpatched } from './pod-unpatched.js';
import { podBuildInvalid } from './windows-build-invalid.js';

export const podRules: readonly Rule<PodSubject>[] = [
  ...podHandlerRules,
  podBuildInvalid,
  podOsConflict,
  podBuildConflict,
  podNoNodes,
  podUnpatched,
  imageTagMismatch,
  daemonSetUnselected,
  imagePlatform,
];
