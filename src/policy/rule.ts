import type { ImageFacts } from '../images/facts.js';
import type { Programs } from '../images/programs/facts.js';
import type { Edit } from '../kube/edit.js';
import type { Path } from '../kube/path.js';
import type { Action, Config } from './config.js';
import type { ClusterView } from './view.js';

export interface Context {
  readonly config: Config;
  readonly view: ClusterView;
  /** What registries said, by image as written. An image without an entry was not read. */
  readonly images?: ReadonlyMap<string, ImageFacts> | undefined;
  /** The images that the server asked a registry about and got no answer for in time. */
  readonly unreadImages?: readonly string[] | undefined;
  /** What `--binaries` found in the images' layers. The server never has it. */
  readonly programs?: Programs | undefined;
  /** For each `host/repository:tag` that a comment in a PinnedImageSet's file records, the names that are pinned for it. */
  readonly pinnedTags?: ReadonlyMap<string, readonly string[]> | undefined;
  /** The command that is asking. `check` denies a workload whose pods would be denied, which the webhook does not. */
  readonly caller?: 'check' | 'audit' | undefined;
  /** Where the view's classes were listed. Undefined where a class that the view lacks may still exist. */
  readonly classesFrom?: 'cluster' | 'state' | undefined;
  /** The API server's version, such as `v1.34.3`. Without it, the newest kubelet's version is used. */
  readonly kubernetesVersion?: string | undefined;
  /** The time, in milliseconds since the epoch, by which a node's age is measured. The default is the present. */
  readonly now?: number | undefined;
  /** The failure policy for pods. Under `Fail`, a pod that could not be judged is refused. */
  readonly failurePolicy?: 'Ignore' | 'Fail' | undefined;
}

/** What a rule yields. */
export interface Fault {
  /** The path from the subject. For a workload, that is its pod template. */
  readonly path: Path;
  /** The offending value. Together with the rule, it identifies the same fault in the old object of an update. */
  readonly value: string;
  /** The message names the value, the harm and the fix. */
  readonly message: string;
  /** Faults of one rule that have the same cause have the same fix, and a report may show them as one. */
  readonly cause?: string;
  /** The evidence is not conclusive, as with an image's tag or under Hyper-V, so the finding can only be a warning. */
  readonly uncertain?: boolean;
  /** The API server refuses an object with this fault before any validating webhook runs. */
  readonly refused?: boolean;
  /** The fix, where exactly one change is right. Like `path`, the edits start from the subject. */
  readonly edits?: readonly Edit[] | undefined;
}

export interface RuleInfo {
  readonly id: string;
  readonly defaultAction: Action;
  readonly summary: string;
  /** Of the exclusive rules that find fault with one field, only the first reports it. */
  readonly exclusive?: true;
  /** This rule stays silent if one of these earlier rules has a finding, because that finding is the real cause. */
  readonly yieldsTo?: readonly string[];
  readonly readsRegistry?: true;
}

export interface Rule<Subject> extends RuleInfo {
  /** `earlier` holds the findings of the rules that ran before this one. */
  check(subject: Subject, context: Omit<Context, 'caller'>, earlier: readonly Finding[]): Iterable<Fault>;
}

export interface Finding {
  readonly rule: string;
  readonly action: 'deny' | 'warn';
  /** The path from the object. */
  readonly path: Path;
  readonly value: string;
  readonly message: string;
  readonly refused: boolean;
  readonly cause?: string;
  /** The finding would be a denial without `mode: audit`. */
  readonly wouldDeny?: true;
  /** The fix as a JSON Patch on the object as it was written, where exactly one change is right. */
  readonly edits?: readonly Edit[];
}

/** A rule never yields to a weaker one: an earlier warning hides a later warning, but not a denial. */
function hides(earlier: Finding['action'] | undefined, later: Finding['action']): boolean {
  return earlier === 'deny' || earlier === later;
}

export function applyRules<Subject>(rules: readonly Rule<Subject>[], subject: Subject, context: Context): Finding[] {
  const findings: Finding[] = [];
  let claimed: Map<string, Finding['action']> | undefined;
  for (const rule of rules) {
    const configured = context.config.rules.get(rule.id) ?? rule.defaultAction;
    if (configured === 'off') continue;
    let yieldedTo: Finding['action'] | undefined;
    for (const earlier of findings)
      if (yieldedTo !== 'deny' && rule.yieldsTo?.includes(earlier.rule)) yieldedTo = earlier.action;
    if (hides(yieldedTo, configured)) continue;
    for (const { path, value, message, cause, edits, uncertain = false, refused = false } of rule.check(
      subject,
      context,
      findings,
    )) {
      const action = uncertain ? 'warn' : configured;
      if (hides(yieldedTo, action)) continue;
      if (rule.exclusive) {
        if (hides(claimed?.get(path.join()), action)) continue;
        (claimed ??= new Map()).set(path.join(), action);
      }
      findings.push({
        rule: rule.id,
        action,
        path,
        value,
        message,
        refused,
        ...(cause !== undefined && { cause }),
        ...(edits && { edits }),
      });
    }
  }
  return findings;
}
