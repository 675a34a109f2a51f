import type { Build, Releases } from '../windows/releases.js';
import { buildOfTag } from '../windows/words.js';
import { splitReference } from './reference.js';

/** The release that an image's tag names. Most tags hold no release's name, and are not taken apart. */
export function buildOfImage(image: string, releases: Releases): Build | undefined {
  if (!releases.mayBeIn(image)) return undefined;
  const { repository, tag } = splitReference(image);
  return tag === undefined ? undefined : buildOfTag(repository, tag, releases);
}
