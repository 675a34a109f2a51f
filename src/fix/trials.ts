// Chooses which edits to make. They are tried in memory, in rounds, since one fix may bring the next finding to light.
import type { Edit } from '../kube/edit.js';
import { holdsPods, type Declared } from '../kube/kinds.js';
import { nameOf } from '../kube/object.js';
import { readPods } from '../kube/pod.js';
import type { Manifest } from '../manifests/read.js';
import type { ReportedFinding } from '../report/report.js';
import { changeOf, type Change } from './revision.js';

/** Far more than any chain of fixes needs. It ends the work if two rules should ever undo each other's edits. */
const MOST_ROUNDS = 50;

export type Fixable = ReportedFinding & { readonly edits: readonly Edit[] };

export interface Judge<Item extends Manifest> {
  readonly config: Declared;
  /** Judges the manifests together, without a baseline. Each finding has its manifest. */
  findings(manifests: readonly Item[]): Promise<readonly ReportedFinding[]>;
  isBaselined(finding: ReportedFinding): boolean;
}

export function isFixable(finding: ReportedFinding): finding is Fixable {
  return finding.edits !== undefined;
}

export function keyOf({ rule, field, value }: ReportedFinding): string {
  return JSON.stringify([rule, field, value]);
}

/** The pointers at and below which an edit changes something. Adding or removing an item moves the rest of its list. */
function reachOf({ op, path }: Edit): string {
  return `${op === 'replace' ? path : path.replace(/\/(?:\d+|-)$/, '')}/`;
}

function overlap(a: readonly Edit[], b: readonly Edit[]): boolean {
  return a.map(reachOf).some((one) => b.map(reachOf).some((other) => one.startsWith(other) || other.startsWith(one)));
}

function denials(findings: readonly ReportedFinding[]): string[] {
  return findings.filter(({ action }) => action === 'deny').map(({ rule }) => rule);
}

/** One manifest, with the edits that have passed so far. */
export class Trial<Item extends Manifest> {
  change: Change | undefined;
  findings: readonly ReportedFinding[] = [];
  readonly fixed: Fixable[] = [];
  /** Why findings are left, by their keys. */
  readonly reasons = new Map<string, string>();
  /** An attempt brought a denial, so each fix is now tried alone. */
  #isCareful = false;
  #attempt: { readonly change: Change; readonly findings: readonly Fixable[] } | undefined;

  constructor(readonly original: Item) {}

  get current(): Item {
    const change = this.#attempt?.change ?? this.change;
    return change ? { ...this.original, object: change.object } : this.original;
  }

  /** Makes the edits of as many findings as do not overlap. Returns whether there were any. */
  attempt(judge: Judge<Item>): boolean {
    const chosen = new Map<string, Fixable[]>();
    const edits: Edit[] = [];
    for (const finding of this.findings.filter(isFixable)) {
      if (this.reasons.has(keyOf(finding)) || judge.isBaselined(finding)) continue;
      // Several findings may have one fix, as two images that need one placement do.
      const fix = JSON.stringify(finding.edits);
      if (chosen.has(fix)) chosen.get(fix)?.push(finding);
      else if (!(this.#isCareful && edits.length > 0) && !overlap(edits, finding.edits)) {
        chosen.set(fix, [finding]);
        edits.push(...finding.edits);
      }
    }
    const findings = [...chosen.values()].flat();
    if (findings.length === 0) return false;
    const change = this.#changeWith(edits);
    if (typeof change === 'string') {
      const refused = findings.filter((finding) => typeof this.#changeWith(finding.edits) === 'string');
      this.#leave(refused.length > 0 ? refused : findings, change);
      return this.attempt(judge);
    }
    this.#attempt = { change, findings };
    return true;
  }

  /** Keeps the attempt, or takes it back. `harm` is a denial that it brought to another object. */
  settle(after: readonly ReportedFinding[], harm: string | undefined): boolean {
    const attempt = this.#attempt;
    this.#attempt = undefined;
    if (!attempt) return true;
    const [left, had] = [new Set(after.map(keyOf)), denials(this.findings)];
    const remaining = attempt.findings.filter((finding) => left.has(keyOf(finding)));
    const denial = denials(after).find((rule) => !had.includes(rule)) ?? harm;
    if (remaining.length > 0) this.#leave(remaining, 'the edit would not remove the finding');
    else if (denial !== undefined) {
      if (this.#isCareful || attempt.findings.length === 1)
        this.#leave(attempt.findings, `the edit would bring a denial by ${denial}`);
      this.#isCareful = true;
    } else {
      this.change = attempt.change;
      this.fixed.push(...attempt.findings);
    }
    return this.change === attempt.change;
  }

  #changeWith(edits: readonly Edit[]): Change | string {
    return changeOf(this.original, [...(this.change?.edits ?? []), ...edits]);
  }

  #leave(findings: readonly Fixable[], reason: string): void {
    for (const finding of findings) this.reasons.set(keyOf(finding), reason);
  }
}

/** The findings of each manifest, in the order of the manifests. */
export async function findingsOf<Item extends Manifest>(
  manifests: readonly Item[],
  judge: Judge<Item>,
): Promise<ReportedFinding[][]> {
  const found = new Map<Manifest | undefined, ReportedFinding[]>(manifests.map((manifest) => [manifest, []]));
  for (const finding of await judge.findings(manifests)) found.get(finding.manifest)?.push(finding);
  return manifests.map((manifest) => found.get(manifest) ?? []);
}

/** By the name of a class, a denial that its pods now get although they had none before. */
function harmsOf<Item extends Manifest>(
  trials: readonly Trial<Item>[],
  after: readonly ReportedFinding[][],
  config: Declared,
): Map<string | undefined, string> {
  const harms = new Map<string | undefined, string>();
  for (const [index, { findings, current }] of trials.entries()) {
    const [rule] = denials(after[index] ?? []);
    if (rule === undefined || denials(findings).length > 0) continue;
    for (const pod of readPods(current.kind, current.object, config)) harms.set(pod.className, `${rule} to its pods`);
  }
  return harms;
}

export async function tryEdits<Item extends Manifest>(
  manifests: readonly Item[],
  judge: Judge<Item>,
): Promise<Trial<Item>[]> {
  const trials = manifests.map((manifest) => new Trial(manifest));
  const judgeAll = (): Promise<ReportedFinding[][]> =>
    findingsOf(
      trials.map(({ current }) => current),
      judge,
    );
  const attempt = (ofPods: boolean): boolean =>
    trials.filter((trial) => holdsPods(trial.original.kind) === ofPods && trial.attempt(judge)).length > 0;

  let found = await judgeAll();
  for (let round = 0; ; round++) {
    for (const [index, trial] of trials.entries()) trial.findings = found[index] ?? [];
    // What a pod needs depends on its class, so the classes are finished first.
    if (round === MOST_ROUNDS || !(attempt(false) || attempt(true))) return trials;
    found = await judgeAll();
    const harms = harmsOf(trials, found, judge.config);
    const kept = trials.map((trial, index) => {
      const { kind, object } = trial.original;
      return trial.settle(found[index] ?? [], kind === 'RuntimeClass' ? harms.get(nameOf(object)) : undefined);
    });
    if (kept.includes(false)) found = await judgeAll();
  }
}
