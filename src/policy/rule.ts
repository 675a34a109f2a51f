import type { ImageFacts } from '../images/facts.js';
import type { Path } from '../kube/path.js';
import type { Action, Config } from './config.js';
import type { ClusterView } from './view.js';

export interface Context {
  readonly config: Config;
  readonly view: ClusterView;
  /** What registries said, by image as written. Only the commands have it. */
  readonly images?: ReadonlyMap<string, ImageFacts>;
}

/** What a rule yields. */
export interface Fault {
  /** From the subject: for a workload, from its pod template. */
  readonly path: Path;
  /** With the rule, it identifies the fault across an update, wherever it has moved. */
  readonly value: string;
  /** The value, the harm and the fix. */
  readonly message: string;
  /** It rests on a hint or on Hyper-V, and so can only warn. */
  readonly uncertain?: boolean;
  /** The API server refuses it before any validating webhook runs. */
  readonly refused?: boolean;
}

export interface RuleInfo {
  readonly id: string;
  readonly defaultAction: Exclude<Action, 'off'>;
  readonly summary: string;
  /** Of the exclusive rules that find fault with one field, only the first is heard. */
  readonly exclusive?: true;
  /** Earlier rules whose finding is the cause of this one's. */
  readonly yieldsTo?: readonly string[];
  readonly readsRegistry?: true;
}

export interface Rule<Subject> extends RuleInfo {
  check(subject: Subject, context: Context): Iterable<Fault>;
}

export interface Finding {
  readonly rule: string;
  readonly action: 'deny' | 'warn';
  /** From the object. */
  readonly path: Path;
  readonly value: string;
  readonly message: string;
  readonly refused: boolean;
  /** It is a warning only because of `mode: audit`. */
  readonly wouldDeny?: true;
}

export function applyRules<Subject>(rules: readonly Rule<Subject>[], subject: Subject, context: Context): Finding[] {
  const findings: Finding[] = [];
  const claimed = new Set<string>();
  for (const rule of rules) {
    const action = context.config.rules.get(rule.id) ?? rule.defaultAction;
    if (action === 'off' || findings.some((finding) => rule.yieldsTo?.includes(finding.rule))) continue;
    for (const { path, value, message, uncertain = false, refused = false } of rule.check(subject, context)) {
      if (rule.exclusive) {
        if (claimed.has(path.join())) continue;
        claimed.add(path.join());
      }
      const denies = action === 'deny' && !uncertain;
      findings.push({ rule: rule.id, action: denies ? 'deny' : 'warn', path, value, message, refused });
    }
  }
  return findings;
}
