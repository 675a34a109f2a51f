import { pointerTo } from '../../../kube/edit.js';
import { asList, asObject, asText, at, type JsonObject } from '../../../kube/json.js';
import { BUILD_ANNOTATION, BUILD_LABEL, ISOLATION_ANNOTATION } from '../../../kube/names.js';
import type { Path } from '../../../kube/path.js';
import { PREFERRED_PATH, TERMS_PATH, type Term } from '../../../kube/scheduling.js';
import { readRequirements, type Requirement } from '../../../kube/selector.js';
import { quote } from '../../../text/quote.js';
import { parseIsolation } from '../../../windows/compatibility.js';
import { isBuildLabel, labelOf } from '../../../windows/releases.js';
import type { ClassSubject } from '../../subjects/class.js';
import { buildsOfTerm, liveTerms } from '../../placement/constraints.js';
import { existingBuilds } from '../../needs/hosts.js';
import type { PodSubject } from '../../subjects/pod.js';
import type { Context, Fault, Rule, RuleInfo } from '../../rule.js';

const info: RuleInfo = {
  id: 'windows-build-invalid',
  defaultAction: 'deny',
  summary: 'A Windows build is written in a form that no kubelet sets.',
};

/** How many faults of a node affinity are reported, of those that only warn and again of those that deny. */
const MOST_FAULTS = 20;

function isComparison({ key, operator }: Requirement): boolean {
  return key === BUILD_LABEL && (operator === 'Gt' || operator === 'Lt');
}

/** A value of the build label, and where it is written. */
interface Use {
  readonly value: string;
  readonly path: Path;
  readonly harmless: boolean;
  /** The fields that hold the value, if they are not at `path` itself. */
  readonly fields?: readonly Path[];
  /** The class that a pod has the value from. */
  readonly className?: string | undefined;
}

function* valueFault({ value, path, harmless, fields = [path], className }: Use, context: Context): Generator<Fault> {
  if (isBuildLabel(value)) return;
  const meant = context.config.windows.releases.parse(value);
  const onNode = existingBuilds(context).includes(value);
  const harm = onNode ? 'only nodes labelled by hand match it' : 'it matches no node';
  const fix =
    meant === undefined ? 'Use "10.0.<build>", as in "10.0.20348" for Server 2022' : `Use "${labelOf(meant)}"`;
  const where = className === undefined ? '' : ` in the class ${quote(className)}`;
  // A selector that matches a node today would lose it.
  const isCertain = meant !== undefined && !onNode && className === undefined;
  yield {
    path,
    value,
    message: `no kubelet sets ${quote(value)}, so ${harm}. ${fix}${where}`,
    uncertain: harmless || onNode,
    edits: isCertain
      ? fields.map((field) => ({ op: 'replace', path: pointerTo(field), value: labelOf(meant) }))
      : undefined,
  };
}

/** The items that have this value, in the list at a path. */
function itemsWith(value: string, template: JsonObject, path: Path): Path[] {
  const list = path.reduce<unknown>(
    (held, step) => (typeof step === 'number' ? asList(held)[step] : asObject(held)[step]),
    template,
  );
  const items: Path[] = [];
  for (const [index, item] of asList(list).entries()) {
    if (asText(item) === value && items.push([...path, index]) === MOST_FAULTS) break;
  }
  return items;
}

function misspeltIn(values: ReadonlySet<string>): string[] {
  const misspelt: string[] = [];
  values.forEach((value) => isBuildLabel(value) || misspelt.push(value));
  return misspelt;
}

/** Reports the first few faults of a node affinity, which may list many thousands of values. */
class AffinityFaults {
  readonly #left = { harmless: MOST_FAULTS, harmful: MOST_FAULTS };

  constructor(
    private readonly template: JsonObject,
    private readonly context: Context,
  ) {}

  *of(requirements: readonly Requirement[], path: Path, isTermHarmless: boolean): Generator<Fault> {
    for (const [index, requirement] of requirements.entries()) {
      const { key, operator, values } = requirement;
      if (key !== BUILD_LABEL) continue;
      const harmless = isTermHarmless || (operator !== 'In' && !isComparison(requirement));
      const kind = harmless ? 'harmless' : 'harmful';
      if (!isComparison(requirement)) {
        for (const value of misspeltIn(values)) {
          if (this.#left[kind]-- <= 0) break;
          const list = [...path, 'matchExpressions', index, 'values'];
          yield* valueFault(
            { value, path: list, harmless, fields: itemsWith(value, this.template, list) },
            this.context,
          );
        }
      } else if (this.#left[kind]-- > 0) {
        yield {
          path: [...path, 'matchExpressions', index, 'operator'],
          value: operator,
          message: `${operator} compares integers, so it never matches a build such as "10.0.20348". Use In or NotIn with whole values`,
          uncertain: harmless,
        };
      }
    }
  }
}

export const classBuildInvalid: Rule<ClassSubject> = {
  ...info,
  *check(subject, context) {
    const { annotations, scheduling } = subject.runtimeClass;
    const build = annotations.get(BUILD_ANNOTATION);
    if (build !== undefined && context.config.windows.releases.parse(build) === undefined) {
      const message = `${quote(build)} names no Windows release, so pods would not be placed by it. Use a name such as "ltsc2022", or a build such as "10.0.20348"`;
      yield { path: ['metadata', 'annotations', BUILD_ANNOTATION], value: build, message };
    }
    const isolation = annotations.get(ISOLATION_ANNOTATION);
    if (isolation !== undefined && !parseIsolation(isolation)) {
      const message = `${quote(isolation)} is not an isolation, so pods would not be placed by it. Use "process" or "hyperv"`;
      yield { path: ['metadata', 'annotations', ISOLATION_ANNOTATION], value: isolation, message };
    }
    const selected = scheduling.nodeSelector.get(BUILD_LABEL);
    if (selected !== undefined)
      yield* valueFault({ value: selected, path: subject.selectorPath(BUILD_LABEL), harmless: false }, context);
  },
};

export const podBuildInvalid: Rule<PodSubject> = {
  ...info,
  *check(subject, context) {
    const { scheduling, pod } = subject;
    const { hostProcess } = pod;
    const selected = scheduling.nodeSelector.get(BUILD_LABEL);
    if (selected !== undefined) {
      const className = subject.inherits(BUILD_LABEL) ? pod.className : undefined;
      yield* valueFault(
        { value: selected, path: ['spec', 'nodeSelector', BUILD_LABEL], harmless: hostProcess, className },
        context,
      );
    }
    if (pod.spec.affinity === undefined) return;

    const existing = existingBuilds(context);
    const canMatch = (term: Term): boolean =>
      (!term.matchExpressions.some(isComparison) || existing.some((value) => /^\d+$/.test(value))) &&
      (buildsOfTerm(term)?.some((value) => isBuildLabel(value) || existing.includes(value)) ?? true);
    const harmless = hostProcess || liveTerms(scheduling).some(canMatch);
    const faults = new AffinityFaults(pod.template, context);
    for (const [index, term] of (scheduling.terms ?? []).entries()) {
      yield* faults.of(term.matchExpressions, ['spec', ...TERMS_PATH, index], harmless);
    }
    for (const [index, term] of asList(at(pod.spec, PREFERRED_PATH)).entries()) {
      const requirements = readRequirements(asObject(asObject(term).preference).matchExpressions);
      if (requirements.length > 0)
        yield* faults.of(requirements, ['spec', ...PREFERRED_PATH, index, 'preference'], true);
    }
  },
};
