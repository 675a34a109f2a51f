// The images that `pin` is given: as arguments, in manifests, or in a cluster.
import { existsSync } from 'node:fs';
import { resourceOf } from '../cluster/resources.js';
import type { Workloads } from '../gather/cluster/workloads.js';
import { expand, formatName, splitReference } from '../images/reference.js';
import type { JsonObject } from '../kube/json.js';
import { declarationOf, podKinds, type Kind } from '../kube/kinds.js';
import { kindOf } from '../kube/object.js';
import { readPods, relatedImagesOf } from '../kube/pod.js';
import { STANDARD_INPUT } from '../manifests/files.js';
import type { Input, OtherObject } from '../manifests/read.js';
import type { Config } from '../policy/config.js';
import { Globs } from '../text/glob.js';
import { counted, listed, quote } from '../text/quote.js';
import {
  NO_COMMENT,
  componentOf,
  mergeComments,
  parseComment,
  recordedTag,
  type Comment,
} from '../gather/sets/comments.js';
import { entriesIn } from '../gather/sets/entries.js';
import { skippedKinds } from '../report/skipped-kinds.js';

export interface WantedImages extends Input {
  /** Each image as it was written, with what is known of where it came from. */
  readonly images: Map<string, Comment>;
}

export function isPath(argument: string): boolean {
  return argument === STANDARD_INPUT || /^[./]|\.(?:ya?ml|json)$/i.test(argument) || existsSync(argument);
}

export function addImage({ images }: WantedImages, written: string, comment: Comment = NO_COMMENT): void {
  const name = written.trim();
  images.set(name, mergeComments(images.get(name) ?? NO_COMMENT, comment));
}

/** If `classes` names any RuntimeClasses, only the pods that use one of them count. */
function imagesOf(kind: Kind, object: JsonObject, config: Config, classes: readonly string[] = []): string[] {
  const ofPods = readPods(kind, object, config)
    .filter(({ className = '' }) => classes.length === 0 || classes.includes(className))
    .flatMap(({ containers, imageVolumes }) => [...containers, ...imageVolumes].map(({ image }) => image));
  const related = classes.length === 0 ? relatedImagesOf(kind, object) : [];
  return [...ofPods, ...related].filter((image) => image.trim() !== '');
}

/** The input is read before a cluster's configuration is known, so the kinds that it declares are recognised here. */
export function wantedImages(words: readonly string[], input: Input, config: Config): WantedImages {
  const manifests = [...input.manifests];
  const others: OtherObject[] = [];
  for (const other of input.others ?? []) {
    const kind = kindOf(other.object, config);
    if (kind) manifests.push({ ...other, kind });
    else others.push(other);
  }
  const wanted: WantedImages = { ...input, manifests, others, images: new Map() };
  for (const word of words) {
    if (!isPath(word)) addImage(wanted, word);
    else if (/^[a-z0-9]+$/.test(word)) {
      wanted.notes.push({ message: `${word} was read as a path. For the image, write ${word}:latest` });
    }
  }
  for (const { kind, object } of wanted.manifests) {
    for (const image of imagesOf(kind, object, config)) addImage(wanted, image);
  }
  for (const { name, comment } of entriesIn(wanted.manifests)) {
    // A name without a digest carries its own tag, so the words after it can only be a remark.
    const isPinned = splitReference(name).digest !== undefined;
    addImage(wanted, name, isPinned ? parseComment(comment) : { origins: [], remark: comment });
  }
  wanted.notes.push(...skippedKinds(others));
  return wanted;
}

/** Adds the images of pods and of workloads, so that a workload that is scaled to zero counts too. */
export async function addClusterImages(
  wanted: WantedImages,
  workloads: Workloads,
  classes: readonly string[] | undefined,
): Promise<void> {
  const { config, reader } = workloads.state;
  for await (const members of workloads.pages()) {
    for (const { kind, object } of members) {
      for (const image of imagesOf(kind, object, config, classes)) addImage(wanted, image);
    }
  }
  const hidden = podKinds(config).filter((kind) => reader?.hidden.has(kind) && !declarationOf(kind).mayBeHidden);
  if (hidden.length > 0) {
    const message = `RBAC hides ${listed(hidden.map(resourceOf), Infinity)}, and a set without their images would look complete`;
    wanted.errors.push({ message });
  }
}

/** The names by which an image can be excluded: as written, in full with and without its tag, and as a component. */
function namesOf(written: string, origin = ''): string[] {
  const image = expand(splitReference(written));
  const name = formatName(image);
  const tag = recordedTag(origin)?.tag ?? image.tag;
  return [written, name, tag && `${name}:${tag}`, componentOf(origin)].filter((known) => known !== undefined);
}

/** Drops the images and release components that match. An image stays if it also has an origin that does not match. */
export function exclude({ images, notes }: WantedImages, patterns: readonly string[]): void {
  const matchers = patterns.map((pattern) => ({ pattern, globs: new Globs([pattern]), count: 0 }));
  const isExcluded = (names: readonly string[]): boolean => {
    const matching = matchers.filter(({ globs }) => names.some((name) => globs.matches(name)));
    for (const matcher of matching) matcher.count++;
    return matching.length > 0;
  };
  for (const [written, comment] of images) {
    const origins = comment.origins.filter((origin) => !isExcluded(namesOf(written, origin)));
    if (comment.origins.length > 0 ? origins.length === 0 : isExcluded(namesOf(written))) images.delete(written);
    else images.set(written, { ...comment, origins });
  }
  for (const { pattern, count } of matchers) {
    notes.push({ message: `--exclude ${quote(pattern)} matched ${count === 0 ? 'nothing' : counted(count, 'image')}` });
  }
}
