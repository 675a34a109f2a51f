import { createSets, type CreateFlags, type Created, type PinResult } from '../../pin/create.js';
import type { SetReview } from '../../pin/review.js';
import { setsAsJson, setsAsYaml } from '../../pin/sets.js';
import type { Move, UpdateFlags, Updated } from '../../pin/update.js';
import { InputError } from '../../text/errors.js';
import { byteSize, counted, printable } from '../../text/quote.js';
import { print, printJson, showProgress, showRemarks } from '../terminal.js';

export interface PinOptions extends CreateFlags, UpdateFlags {
  readonly update?: string;
  readonly strict?: true;
  readonly output: 'text' | 'json';
}

/** Prints what a job has to say, and returns the exit code. */
function finish<T>({ errors, notes, result }: PinResult<T>, show: (result: T) => number): number {
  showRemarks('note', notes);
  if (result !== undefined) return show(result);
  showRemarks('error', [...errors, { message: 'nothing was written' }]);
  return 2;
}

function showReview({ warnings, verdict }: SetReview, summary: string): void {
  showRemarks('warning', warnings);
  showRemarks('note', [{ message: summary }, ...(verdict === undefined ? [] : [{ message: verdict }])]);
}

function fails({ isDenied, warnings, mayNotFit }: SetReview, { strict }: PinOptions): boolean {
  return isDenied || (strict === true && (warnings.length > 0 || mayNotFit));
}

function showCreated({ sets, size, review }: Created, options: PinOptions): number {
  if (options.output === 'json') printJson(setsAsJson(sets));
  else print(setsAsYaml(sets));
  const images = counted(sets.flatMap(({ pins }) => pins).length, 'image');
  showReview(
    review,
    `${images} in ${counted(sets.length, 'set')}: ${byteSize(size)} compressed, shared layers counted once`,
  );
  return fails(review, options) ? 1 : 0;
}

function describeMove(file: string, { line, image, platform, from, to }: Move): string {
  return printable(
    `${file}:${line}: ${image}${platform === undefined ? '' : ` for ${platform}`} moved from ${from} to ${to}`,
  );
}

function showUpdated({ tags, untagged, moved, isWritten, review }: Updated, file: string, options: PinOptions): number {
  if (options.output === 'json') printJson({ file, written: isWritten, tags, untagged, moved });
  else print(moved.map((move) => describeMove(file, move)));
  const outcome = isWritten
    ? 'The file was updated'
    : `The file was not changed${review.isDenied ? ', because a rule denies the result' : ''}`;
  const rest = untagged === 0 ? '' : `, and ${counted(untagged, 'image')} without a recorded tag stayed the same`;
  showReview(review, `${moved.length} of ${counted(tags, 'tag')} moved${rest}. ${outcome}`);
  return fails(review, options) || (options.check && moved.length > 0) ? 1 : 0;
}

export async function pin(words: readonly string[], options: PinOptions): Promise<number> {
  const file = options.update;
  if (file === undefined) {
    if (options.check) throw new InputError('--check works only with --update FILE');
    if (words.length === 0 && !options.fromCluster && !options.release) {
      throw new InputError('give images, manifests, --release or --from-cluster');
    }
    const result = await createSets(words, options, showProgress);
    return finish(result, (created) => showCreated(created, options));
  }
  if (file.startsWith('--')) throw new InputError('put the file right after --update, as in --update FILE --check');
  if (words.length > 0) throw new InputError('--update takes one file and no other images. Run it once for each file');
  const { updateFile } = await import('../../pin/update.js');
  const result = await updateFile(file, options, showProgress);
  return finish(result, (updated) => showUpdated(updated, file, options));
}
