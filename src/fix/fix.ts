// The work of `check --fix`: write the edits that pass their trial, and say why the others were left.
import type { JsonObject } from '../kube/json.js';
import { ALLOW_ANNOTATION } from '../kube/names.js';
import type { Manifest, Remark } from '../manifests/read.js';
import { describeObject, type Report, type ReportedFinding } from '../report/report.js';
import { counted } from '../text/quote.js';
import { describeUnfixed, revise, type Revision } from './revision.js';
import { findingsOf, isFixable, keyOf, tryEdits, type Judge, type Trial } from './trials.js';

function withoutAllow<Item extends Manifest>(manifest: Item): Item {
  const text = JSON.stringify(manifest.object);
  if (!text.includes(ALLOW_ANNOTATION)) return manifest;
  const object = JSON.parse(text, (key, value: unknown) => (key === ALLOW_ANNOTATION ? '' : value)) as JsonObject;
  return { ...manifest, object };
}

/** For each trial, the findings that it would have without the annotation that allows some. */
async function allFindings<Item extends Manifest>(
  trials: readonly Trial<Item>[],
  judge: Judge<Item>,
): Promise<(readonly ReportedFinding[])[]> {
  const manifests = trials.map(({ current }) => current);
  const bare = manifests.map(withoutAllow);
  const isSame = bare.every((manifest, index) => manifest === manifests[index]);
  return isSame ? trials.map(({ findings }) => findings) : findingsOf(bare, judge);
}

function* unfixedNotes<Item extends Manifest>(
  trial: Trial<Item>,
  all: readonly ReportedFinding[],
  judge: Judge<Item>,
  { refused }: Revision,
): Generator<Remark> {
  const refusal = trial.change && refused.get(trial.change);
  const reported = new Set(trial.findings.map(keyOf));
  const said = new Set<string>();
  for (const finding of [...(refusal ? trial.fixed : []), ...all.filter(isFixable)]) {
    let reason = trial.fixed.includes(finding) ? refusal : trial.reasons.get(keyOf(finding));
    if (judge.isBaselined(finding)) reason ??= `the baseline lists its finding of ${finding.rule}`;
    if (!reported.has(keyOf(finding))) reason ??= `${ALLOW_ANNOTATION} allows its finding of ${finding.rule}`;
    const message = describeUnfixed(describeObject(finding), reason ?? 'it needs another run', finding.edits);
    if (!said.has(message)) yield { file: finding.file, line: finding.line, message };
    said.add(message);
  }
}

/**
 * Returns the manifests as their files now have them. The report gets the notes, the errors and the diff of a dry run,
 * and the remarks that it already has move to their new lines.
 */
export async function fixManifests<Item extends Manifest>(
  manifests: readonly Item[],
  judge: Judge<Item>,
  report: Pick<Report, 'notes' | 'errors' | 'diff'>,
  isDryRun: boolean,
): Promise<Item[]> {
  const trials = await tryEdits(manifests, judge);
  const all = await allFindings(trials, judge);
  const revision = await revise(
    trials.flatMap(({ change }) => change ?? []),
    isDryRun,
  );
  const { drafts, refused } = revision;

  for (const [index, trial] of trials.entries())
    report.notes.push(...unfixedNotes(trial, all[index] ?? [], judge, revision));
  for (const remarks of [report.notes, report.errors]) {
    for (const [index, remark] of remarks.entries()) {
      const draft = drafts.get(remark.file ?? '');
      if (draft && remark.line !== undefined) remarks[index] = { ...remark, line: draft.movedLine(remark.line) };
    }
  }
  report.errors.push(...revision.errors);

  const counts = new Map<string, number>();
  const fixed = trials.map(({ original, change, fixed: findings }): Item => {
    const { file, place } = original;
    const lineOf = place && drafts.get(file)?.linesAt(place);
    if (!lineOf) return original;
    const isWritten = change !== undefined && !refused.has(change);
    if (isWritten) counts.set(file, (counts.get(file) ?? 0) + findings.length);
    return { ...original, object: isWritten ? change.object : original.object, lineOf, place: undefined };
  });
  for (const [file, count] of counts) {
    report.notes.push({ file, message: `${isDryRun ? 'the diff fixes' : 'fixed'} ${counted(count, 'finding')}` });
  }
  if (isDryRun) report.diff = revision.diff;
  return fixed;
}
