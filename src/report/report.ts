// What `check` and `audit` found, before it has a format.
import type { Edit } from '../kube/edit.js';
import { fieldOf } from '../kube/path.js';
import type { Manifest, Remark } from '../manifests/read.js';
import type { Operation } from '../policy/patch/operations.js';
import type { Finding } from '../policy/rule.js';
import { counted, listed, printable } from '../text/quote.js';
import { isSkip, type Coverage, type Gap, type Skip } from './coverage.js';

export interface Identity {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
}

export interface Located extends Identity {
  readonly file?: string;
  readonly line?: number;
  /** The folder of the kustomization that made the object out of `file`. */
  readonly overlay?: string | undefined;
  /** The HelmRelease or Application in `file` that installs the object. */
  readonly release?: string | undefined;
}

export interface ReportedFinding extends Located {
  readonly rule: string;
  action: Finding['action'];
  readonly field: string;
  readonly message: string;
  /** The value at fault. With the rule, it identifies the finding wherever its lines move. */
  readonly value?: string;
  /** What it has in common with other findings of its rule, so that they can be shown as one entry. */
  readonly cause?: string | undefined;
  /** The fix as a JSON Patch on the object, where exactly one change is right. */
  readonly edits?: readonly Edit[] | undefined;
  /** In `check`, the object at fault. */
  readonly manifest?: Manifest | undefined;
  /** In an audit, the workload's pods that have the fault. */
  pods?: { count: number; readonly example: string; names?: string[] };
}

export interface ReportedPatch extends Located {
  readonly patch: readonly Operation[];
}

/** An object that the rules could not see whole. In an audit, one entry stands for all the pods of a workload. */
export interface NotJudged extends Located {
  readonly reason: Gap;
  count: number;
}

/** How one class suits the nodes of one OS and build. */
export interface ClassRow {
  readonly class: string;
  readonly handler: string;
  readonly os: string | null;
  readonly build: string | null;
  readonly nodes: number;
  /** How many of the nodes have the handler. It is null if none of them reports its handlers. */
  readonly withHandler: number | null;
  /** How many of the nodes do not report their handlers. */
  readonly silent?: number;
  readonly fit: number;
  /** The node pools that would add such a node for a pod of the class. */
  readonly pools?: readonly string[];
}

export class Report {
  readonly findings: ReportedFinding[] = [];
  readonly patches: ReportedPatch[] = [];
  /** What could not be read. Any error makes the exit code 2. */
  errors: Remark[] = [];
  notes: Remark[] = [];
  classes: ClassRow[] | undefined;
  /** The rows that text and Markdown show, where they are fewer than `classes`. JSON always has them all. */
  shownClasses: ClassRow[] | undefined;
  /** How many objects were judged in full. */
  objects = 0;
  readonly skipped = new Map<Skip, number>();
  /** How many objects of each other kind were skipped. A kind is named with its group, as in `Ingress.networking.k8s.io`. */
  readonly skippedKinds = new Map<string, number>();
  /** How many files were left out because they are not manifests. */
  skippedFiles = 0;
  /** How many findings were left out because the baseline lists them. */
  baselined = 0;
  /** Whether objects were judged without any node to compare them with, which silences most rules. */
  lacksNodes = false;
  /** The changes that `--fix-dry-run` would make, as a unified diff. */
  diff: string | undefined;
  readonly #notJudged = new Map<string, NotJudged>();

  get notJudged(): NotJudged[] {
    return [...this.#notJudged.values()];
  }

  add(found: Finding, where: Located, manifest?: Manifest): ReportedFinding {
    const { rule, action, path, value, message, cause, edits } = found;
    const finding = {
      rule,
      action,
      field: fieldOf(path),
      value,
      message,
      cause,
      ...(edits && { edits }),
      ...(manifest && { manifest }),
      ...where,
    };
    this.findings.push(finding);
    return finding;
  }

  /** Counts one object as judged, skipped or not judged. */
  tally(coverage: Coverage, where: Located): void {
    if (coverage === 'judged') this.objects++;
    else if (isSkip(coverage)) this.skip(coverage, 1);
    else {
      const key = JSON.stringify([coverage, where]);
      const entry = this.#notJudged.get(key) ?? { ...where, reason: coverage, count: 0 };
      entry.count++;
      this.#notJudged.set(key, entry);
    }
  }

  skip(reason: Skip, count: number): void {
    if (count > 0) this.skipped.set(reason, (this.skipped.get(reason) ?? 0) + count);
  }

  skipKind(kind: string): void {
    this.skip('kind', 1);
    this.skippedKinds.set(kind, (this.skippedKinds.get(kind) ?? 0) + 1);
  }

  count(action: Finding['action']): number {
    return this.findings.filter((finding) => finding.action === action).length;
  }

  exitCode(strict: boolean): number {
    if (this.errors.length > 0) return 2;
    return (strict ? this.findings.length : this.count('deny')) > 0 ? 1 : 0;
  }
}

export function describeIdentity({ kind, namespace, name }: Identity): string {
  return `${kind} ${namespace === undefined ? '' : `${namespace}/`}${name}`;
}

/** An object's identity, with the release and the kustomization that made it. */
export function describeObject(item: Located): string {
  const makers = [item.release, item.overlay].filter((maker) => maker !== undefined);
  return describeIdentity(item) + (makers.length === 0 ? '' : ` (rendered from ${makers.join(' in ')})`);
}

/** The pods that have a workload's fault, for use after the workload's name. It is empty outside an audit. */
export function describePods({ pods }: ReportedFinding, listsAll: boolean): string {
  if (!pods) return '';
  const { count, example, names } = pods;
  const which = names ? `: ${listed(names, listsAll ? Infinity : 3, count)}` : `, such as ${printable(example)}`;
  return ` (${counted(count, 'pod')}${which})`;
}

/** A finding as kubectl shows it after the object's name. */
export function describeFinding({ field, message, rule }: Pick<ReportedFinding, 'field' | 'message' | 'rule'>): string {
  return `${field}: ${message} (runtimefit/${rule})`;
}
