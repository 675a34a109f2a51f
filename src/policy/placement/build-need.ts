// The Windows builds that a pod needs, according to one kind of evidence.
import { canRun } from '../../windows/compatibility.js';
import type { Build, Releases } from '../../windows/releases.js';
import { isolationOf } from '../../windows/target.js';
import type { Evidence, KnownImage } from '../needs/inability.js';
import type { Needs } from '../needs/needs.js';

export interface BuildNeed {
  readonly source: Evidence;
  /** A manifest is certain, a class declares, and a tag or a name only hints. */
  readonly strength: 'certain' | 'declared' | 'hint';
  readonly isOfClass: boolean;
  /** The one build of the pod's containers. Undefined where its images have variants for unrelated builds. */
  readonly build: Build | undefined;
  readonly runsOn: (host: Build) => boolean;
}

export function classNeed({ classBuild, target }: Needs): BuildNeed | undefined {
  if (!classBuild) return undefined;
  const { value: build, source, declared } = classBuild;
  return {
    source,
    strength: declared ? 'declared' : 'hint',
    isOfClass: true,
    build,
    runsOn: (host) => canRun(host, build, isolationOf(target)),
  };
}

/** What the manifests say, and with `tag` what the tags say too. Undefined where they rule out no build. */
export function imageNeed(needs: Needs, source: KnownImage['source'], { builds }: Releases): BuildNeed | undefined {
  if (!needs.images.some((image) => image.source === source)) return undefined;
  const runsOn = (build: Build): boolean => needs.runsOn({ os: 'windows', build }, source);
  if (builds.every(runsOn)) return undefined;
  const oldest = builds.find(runsOn);
  const isSingle =
    oldest !== undefined && builds.every((host) => runsOn(host) === canRun(host, oldest, isolationOf(needs.target)));
  return {
    source,
    strength: source === 'tag' ? 'hint' : 'certain',
    isOfClass: false,
    build: isSingle ? oldest : undefined,
    runsOn,
  };
}
