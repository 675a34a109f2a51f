import { formatName, splitReference } from '../../images/reference.js';
import type { Manifest } from '../../manifests/read.js';
import { parseComment, recordedTag } from './comments.js';
import { entriesIn } from './entries.js';

/**
 * For each `host/repository:tag` that the comments of these manifests' sets record, the names that are pinned for it.
 * A variant that was picked for one platform does not stand for its tag.
 */
export function pinnedTagsOf(manifests: readonly Manifest[]): Map<string, string[]> {
  const tags = new Map<string, string[]>();
  for (const { name, comment } of entriesIn(manifests)) {
    for (const origin of parseComment(comment).origins) {
      const recorded = recordedTag(origin);
      if (!recorded || recorded.platform !== undefined) continue;
      const tagged = `${formatName(splitReference(name))}:${recorded.tag}`;
      tags.set(tagged, [...new Set(tags.get(tagged)).add(name)]);
    }
  }
  return tags;
}
