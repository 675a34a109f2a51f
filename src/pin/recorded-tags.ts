// The tags that a set's comments record, and the digests that they give today.
import type { FoundImage, Variant } from '../images/facts.js';
import { describeVariant, describeVariants, newestFirst } from '../images/platform.js';
import { formatName, splitReference } from '../images/reference.js';
import { nameOf } from '../kube/object.js';
import type { Input, Manifest, Remark } from '../manifests/read.js';
import { InputError } from '../text/errors.js';
import { listed, quote } from '../text/quote.js';
import { parseComment, recordedTag } from '../gather/sets/comments.js';
import type { Entry } from '../gather/sets/entries.js';
import { ImageNotFound, findImage, forEachImage, measured, pinnedName } from './resolve.js';
import type { PinEnvironment } from './environment.js';

/** A tag that a comment records. */
export interface Recorded {
  readonly entry: Entry;
  readonly origin: string;
  readonly set: string;
  /** The repository with that tag. */
  readonly image: string;
  readonly platform: string | undefined;
}

export function digestOf(name: string): string {
  return splitReference(name).digest ?? '';
}

/** The tags that a set's comments record. An entry that cannot be updated gets an error or a note in `input`. */
export function recordedIn(manifest: Manifest, entries: readonly Entry[], { errors, notes }: Input): Recorded[] {
  return entries.flatMap((entry) => {
    const place = { file: manifest.file, line: entry.line + 1 };
    const reference = splitReference(entry.name);
    if (reference.digest === undefined || reference.tag !== undefined) {
      const message = `${quote(entry.name)} is not in the form host/repository@digest. Run \`runtimefit pin\` on the file, without --update, to pin it`;
      errors.push({ ...place, message });
      return [];
    }
    const { origins, remark } = parseComment(entry.comment);
    if (origins.length === 0 && remark !== '') {
      const message = `the comment ${quote(remark)} is not a tag, so this image was not updated. To have it updated, write "# TAG # your remark"`;
      notes.push({ ...place, message });
    }
    return origins.flatMap((origin) => {
      const recorded = recordedTag(origin);
      if (!recorded) return [];
      const image = `${formatName(reference)}:${recorded.tag}`;
      return { entry, origin, set: nameOf(manifest.object), image, platform: recorded.platform };
    });
  });
}

/** Picks the recorded platform again, at its newest revision. The pinned variant wins among equals. */
function pickAgain(variants: readonly Variant[], platform: string, pinned: string): Variant | undefined {
  // A comment may give the CPU variant or leave it out, and the name of a Windows release only follows from its build.
  const plain = (description: string): string => description.replace(/ \(.*/, '');
  const describes = (variant: Variant): boolean =>
    [variant, { ...variant, variant: undefined }].some((form) => plain(describeVariant(form)) === plain(platform));
  const rank = (variant: Variant): number =>
    variant.digest === pinned ? 2 : Number(describeVariant(variant) === platform);
  return variants.filter(describes).sort((a, b) => newestFirst(a, b) || rank(b) - rank(a))[0];
}

/** Resolves each recorded tag. The result has the name that each one gives today, and the facts under those names. */
export async function resolveTags(
  recorded: readonly Recorded[],
  file: string,
  errors: Remark[],
  environment: PinEnvironment,
): Promise<{ names: Map<Recorded, string>; facts: Map<string, FoundImage> }> {
  const { client, progress } = environment;
  const byImage = new Map<string, Recorded[]>();
  for (const tag of recorded) byImage.set(tag.image, [...(byImage.get(tag.image) ?? []), tag]);
  const names = new Map<Recorded, string>();
  const facts = new Map<string, FoundImage>();
  const resolve = async (image: string): Promise<void> => {
    const tags = byImage.get(image) ?? [];
    const where = `${file}:${(tags[0]?.entry.line ?? 0) + 1}`;
    const whole = await findImage(image, client).catch((error: unknown) => {
      if (!(error instanceof ImageNotFound)) throw error;
      throw new InputError(
        `${error.message}. If the comment at ${where} is a remark and not a tag, start it with "# #"`,
      );
    });
    for (const tag of tags) {
      const { variants } = whole.facts;
      const variant =
        tag.platform === undefined ? whole.facts : pickAgain(variants, tag.platform, digestOf(tag.entry.name));
      if (!variant) {
        const has = listed(describeVariants(variants), 6) || 'no platform';
        throw new InputError(
          `${where} pins its variant for ${tag.platform ?? ''}, and it has only ${has}. Remove that entry, or push that variant`,
        );
      }
      const found = variant === whole.facts ? whole : await findImage(pinnedName(whole.image, variant.digest), client);
      const name = `${formatName(splitReference(tag.entry.name))}@${variant.digest}`;
      names.set(tag, name);
      facts.set(name, await measured(found, environment));
    }
  };
  await forEachImage([...byImage.keys()], resolve, errors, progress);
  return { names, facts };
}
