// The job of `pin --update`: resolves the tags that a file's comments record, and follows those that moved.
import { isDeepStrictEqual } from 'node:util';
import type { Progress } from '../gather/progress.js';
import { MOST_PINNED_IMAGES } from '../images/pinned.js';
import { nameOf } from '../kube/object.js';
import { parseManifests, type Input, type Manifest } from '../manifests/read.js';
import { InputError } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { isOfRelease, parseComment } from '../gather/sets/comments.js';
import type { PinResult } from './create.js';
import { entriesOf, linesOf, type Entry, type Line } from '../gather/sets/entries.js';
import { digestOf, recordedIn, resolveTags, type Recorded } from './recorded-tags.js';
import { reviewSets, type SetReview } from './review.js';
import { applyEdits, rewriteSet } from './rewrite.js';
import { readSetFile, replaceSetFile } from './set-file.js';
import { withEnvironment, type EnvironmentFlags } from './environment.js';

export interface UpdateFlags extends EnvironmentFlags {
  readonly check?: true;
}

export interface Move {
  readonly set: string;
  /** The entry's line before the update. */
  readonly line: number;
  readonly image: string;
  readonly platform: string | undefined;
  readonly from: string;
  readonly to: string;
}

export interface Updated {
  /** How many recorded tags were resolved. */
  readonly tags: number;
  /** How many entries record no tag, and so were left as they are. */
  readonly untagged: number;
  readonly moved: readonly Move[];
  readonly isWritten: boolean;
  readonly review: SetReview;
}

interface SetInFile {
  readonly manifest: Manifest;
  readonly entries: readonly Entry[];
}

function setsIn({ manifests }: Input): Manifest[] {
  return manifests.filter(({ kind }) => kind === 'PinnedImageSet');
}

/** The file's new text. It is parsed again, so that a layout which the line edits would break is never written. */
function rewrite(
  file: string,
  sets: readonly SetInFile[],
  lines: readonly Line[],
  names: Map<Recorded, string>,
): [string, Manifest[]] {
  const byOrigin = new Map([...names].map(([{ entry, origin }, name]) => [`${entry.line} ${origin}`, name]));
  const follow = (entry: Entry, origin: string): string => byOrigin.get(`${entry.line} ${origin}`) ?? entry.name;
  const rewritten = sets.map(({ manifest, entries }) => {
    const result = rewriteSet(entries, lines, follow);
    if (result.rows.length <= Math.max(MOST_PINNED_IMAGES, entries.length)) return result;
    throw new InputError(
      `tags that shared a digest have parted, which takes the set ${quote(nameOf(manifest.object))} past ${MOST_PINNED_IMAGES} images. Move some entries to another set`,
    );
  });
  const text = applyEdits(lines, new Map(rewritten.flatMap(({ edits }) => [...edits])));
  const reread = parseManifests(text, file);
  const newLines = linesOf(text);
  const written = setsIn(reread).map((set) =>
    entriesOf(set, newLines).map(({ name, comment }) => [name, parseComment(comment).origins]),
  );
  const intended = rewritten.map(({ rows }) => rows.map(({ name, comment }) => [name, comment.origins]));
  if (reread.errors.length === 0 && isDeepStrictEqual(written, intended)) return [text, setsIn(reread)];
  throw new InputError(
    `${quote(file)} is laid out in a way that cannot be edited safely. Write each entry on one line, as "- name: IMAGE # TAG"`,
  );
}

export async function updateFile(file: string, flags: UpdateFlags, progress: Progress): Promise<PinResult<Updated>> {
  const before = await readSetFile(file);
  const input = parseManifests(before, file);
  const { errors, notes } = input;
  const lines = linesOf(before);
  const sets = setsIn(input).map((manifest) => ({ manifest, entries: entriesOf(manifest, lines) }));
  const recorded = sets.flatMap((set) => recordedIn(set.manifest, set.entries, input));
  const entries = sets.flatMap((set) => set.entries);
  if (
    errors.length === 0 &&
    recorded.length === 0 &&
    !entries.some(({ comment }) => isOfRelease(parseComment(comment)))
  ) {
    const message =
      sets.length === 0
        ? 'it has no PinnedImageSet'
        : 'it records no tags. They are in the comments of the YAML that `runtimefit pin` writes, which JSON and kubectl drop. Pin the images again by tag';
    errors.push({ file, message });
  }
  if (errors.length > 0) return { errors, notes };

  const result = await withEnvironment(input, flags, progress, async (environment) => {
    const { names, facts } = await resolveTags(recorded, file, errors, environment);
    if (errors.length > 0) return undefined;
    const moved = recorded.flatMap((tag): Move[] => {
      const { set, entry, image, platform } = tag;
      const [from, to] = [digestOf(entry.name), digestOf(names.get(tag) ?? entry.name)];
      return from === to ? [] : [{ set, line: entry.line + 1, image, platform, from, to }];
    });
    const [after, updated] = rewrite(file, sets, lines, names);
    const review = await reviewSets(
      updated.map(({ object }) => object),
      facts,
      environment,
    );
    const isWritten = moved.length > 0 && !flags.check && !review.isDenied;
    if (isWritten) await replaceSetFile(file, before, after);
    const untagged = entries.length - new Set(recorded.map(({ entry }) => entry)).size;
    return { tags: recorded.length, untagged, moved, isWritten, review };
  });
  return { errors, notes, result };
}
