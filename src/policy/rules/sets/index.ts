import type { Rule, RuleInfo } from '../../rule.js';
import type { PoolSubject, SetSubject } from '../../subjects/openshift.js';
import type { PullSubject } from '../../subjects/set-pulls.js';
import { imageInvalid } from './image-invalid.js';
import { imageList } from './image-list.js';
import { imageMissing } from './image-missing.js';
import { imageNotPinned } from './image-not-pinned.js';
import { pinnedImagePlatform } from './image-platform.js';
import { imageUnsupported } from './image-unsupported.js';
import { poolDisk } from './pool-disk.js';
import { poolSetIgnored } from './pool-set-ignored.js';
import { poolSetInvalid } from './pool-set-invalid.js';
import { setFailed } from './set-failed.js';
import { setManifestType } from './set-manifest-type.js';
import { setNoNodes } from './set-no-nodes.js';
import { setNoPool } from './set-no-pool.js';

export const setRules: readonly Rule<SetSubject>[] = [
  imageNotPinned,
  imageInvalid,
  imageUnsupported,
  imageList,
  setNoPool,
  setNoNodes,
  imageMissing,
  pinnedImagePlatform,
  setManifestType,
  poolDisk,
];

export const poolRules: readonly Rule<PoolSubject>[] = [poolSetInvalid, poolSetIgnored];

/** These read what the nodes report of a set. */
export const pullRules: readonly Rule<PullSubject>[] = [setFailed];

export const openshiftRules: readonly RuleInfo[] = [...setRules, ...pullRules, ...poolRules];
