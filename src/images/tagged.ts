import type { Releases } from '../windows/releases.js';
import { readTag, type TagHint } from '../windows/words.js';
import { splitReference } from './reference.js';

/** The Windows release that an image's tag names. Most tags hold no release's name, and are not taken apart. */
export function tagHintOf(image: string, releases: Releases): TagHint | undefined {
  if (!releases.mayBeIn(image)) return undefined;
  const { repository, tag } = splitReference(image);
  return tag === undefined ? undefined : readTag(repository, tag, releases);
}
