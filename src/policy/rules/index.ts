import type { ClassSubject } from '../class-subject.js';
import type { PoolSubject, SetSubject } from '../openshift-subjects.js';
import type { PodSubject } from '../pod-subject.js';
import type { Rule, RuleInfo } from '../rule.js';
import { classContradiction } from './class-contradiction.js';
import { classMixedOs } from './class-mixed-os.js';
import { classNameMismatch } from './class-name-mismatch.js';
import { classNoNodes } from './class-no-nodes.js';
import { daemonSetUnselected } from './daemonset-unselected.js';
import { handlerChanged } from './handler-changed.js';
import { handlerInvalid } from './handler-invalid.js';
import { handlerNotAllowed } from './handler-not-allowed.js';
import { handlerSuspect } from './handler-suspect.js';
import { handlerTypo } from './handler-typo.js';
import { handlerUneven } from './handler-uneven.js';
import { handlerUnknown } from './handler-unknown.js';
import { imageInvalid } from './image-invalid.js';
import { imageList } from './image-list.js';
import { imageMissing } from './image-missing.js';
import { imageNotPinned } from './image-not-pinned.js';
import { imagePlatform } from './image-platform.js';
import { imageTagMismatch } from './image-tag-mismatch.js';
import { imageUnsupported } from './image-unsupported.js';
import { podBuildConflict } from './pod-build-conflict.js';
import { podNoNodes } from './pod-no-nodes.js';
import { podOsConflict } from './pod-os-conflict.js';
import { podUnpatched } from './pod-unpatched.js';
import { poolDisk } from './pool-disk.js';
import { poolSetIgnored } from './pool-set-ignored.js';
import { poolSetInvalid } from './pool-set-invalid.js';
import { setNoPool } from './set-no-pool.js';
import { classBuildInvalid, podBuildInvalid } from './windows-build-invalid.js';

// Order matters: a field gets only the first exclusive rule that fits, and `yieldsTo` looks back.

export const classRules: readonly Rule<ClassSubject>[] = [
  handlerInvalid,
  handlerChanged,
  handlerNotAllowed,
  handlerTypo,
  handlerUnknown,
  handlerUneven,
  handlerSuspect,
  classBuildInvalid,
  classContradiction,
  classNameMismatch,
  classNoNodes,
  classMixedOs,
];

export const setRules: readonly Rule<SetSubject>[] = [
  imageNotPinned,
  imageInvalid,
  imageUnsupported,
  imageList,
  setNoPool,
  imageMissing,
  poolDisk,
];

export const poolRules: readonly Rule<PoolSubject>[] = [poolSetInvalid, poolSetIgnored];

export const podRules: readonly Rule<PodSubject>[] = [
  handlerUnknown,
  handlerUneven,
  podBuildInvalid,
  podOsConflict,
  podBuildConflict,
  podNoNodes,
  podUnpatched,
  imageTagMismatch,
  daemonSetUnselected,
  imagePlatform,
];

/** Each rule once. */
export const rules: readonly RuleInfo[] = [
  ...new Map([...classRules, ...setRules, ...poolRules, ...podRules].map((rule) => [rule.id, rule])).values(),
];
