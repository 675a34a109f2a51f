// What `check` and `audit` found, before it has a format.
import { fieldOf } from '../kube/path.js';
import type { Remark } from '../manifests/read.js';
import type { Operation } from '../policy/patch/operations.js';
import type { Finding } from '../policy/rule.js';

export interface Identity {
  readonly kind: string;
  readonly namespace: string | undefined;
  readonly name: string;
}

interface Located extends Identity {
  readonly file?: string;
  readonly line?: number;
}

export interface ReportedFinding extends Located {
  readonly rule: string;
  action: Finding['action'];
  readonly field: string;
  readonly message: string;
  /** In an audit, the workload's pods that have the fault. */
  pods?: { count: number; readonly example: string };
}

export interface ReportedPatch extends Located {
  readonly patch: readonly Operation[];
}

/** A class against the nodes of one OS and build. */
export interface ClassRow {
  readonly class: string;
  readonly handler: string;
  readonly os: string | null;
  readonly build: string | null;
  readonly nodes: number;
  /** Null where none of them reports its handlers. */
  readonly withHandler: number | null;
  readonly fit: number;
}

export class Report {
  readonly findings: ReportedFinding[] = [];
  readonly patches: ReportedPatch[] = [];
  /** What could not be judged. */
  errors: Remark[] = [];
  notes: Remark[] = [];
  classes: ClassRow[] | undefined;
  objects = 0;

  add({ rule, action, path, message }: Finding, where: Located): ReportedFinding {
    const finding = { rule, action, field: fieldOf(path), message, ...where };
    this.findings.push(finding);
    return finding;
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

/** As kubectl shows it, after the object's name. */
export function describeFinding({ field, message, rule }: Pick<ReportedFinding, 'field' | 'message' | 'rule'>): string {
  return `${field}: ${message} (runtimefit/${rule})`;
}
