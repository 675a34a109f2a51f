// What a pod's own selector, affinity and spec.os already say about its OS and its build.
import { BETA_OS_LABEL, BUILD_LABEL, OS_LABEL } from '../../kube/names.js';
import type { Path } from '../../kube/path.js';
import { TERMS_PATH, isEmptyTerm, termAllows, type Scheduling, type Term } from '../../kube/scheduling.js';
import { listedValues } from '../../kube/selector.js';

/** The place under the pod's spec that asks for something, and the values that it asks for. */
export interface Constraint {
  readonly path: Path;
  readonly values: readonly string[];
}

/** The terms that can match a node. */
export function liveTerms({ terms = [] }: Scheduling): Term[] {
  return terms.filter((term) => !isEmptyTerm(term));
}

/** The first constraint that keeps the pod off every node of this OS. For a node affinity, `values` is empty. */
export function rulesOutOs(scheduling: Scheduling, specOs: string | undefined, os: string): Constraint | undefined {
  if (specOs !== undefined && specOs !== os) return { path: ['os', 'name'], values: [specOs] };
  for (const key of [OS_LABEL, BETA_OS_LABEL]) {
    const selected = scheduling.nodeSelector.get(key);
    if (selected !== undefined && selected !== os) return { path: ['nodeSelector', key], values: [selected] };
  }
  const terms = liveTerms(scheduling);
  const allowed = terms.some((term) => termAllows(term, OS_LABEL, os) && termAllows(term, BETA_OS_LABEL, os));
  return terms.length === 0 || allowed ? undefined : { path: TERMS_PATH, values: [] };
}

/** Several rules ask for a term's builds, and a term may list many thousands. */
const listedBuilds = new WeakMap<Term, readonly string[]>();

/** The label values that a term lists with `In` and does not rule out again. Undefined where it lists none. */
export function buildsOfTerm(term: Term): readonly string[] | undefined {
  const builds = listedBuilds.get(term) ?? listedValues(term.byLabel.get(BUILD_LABEL) ?? []);
  if (builds) listedBuilds.set(term, builds);
  return builds;
}

/** Whether the pod has confined itself to some builds, by its selector or with an `In` in each term. */
export function selectsBuilds(scheduling: Scheduling): boolean {
  const lists = ({ byLabel }: Term): boolean =>
    byLabel.get(BUILD_LABEL)?.some(({ operator }) => operator === 'In') ?? false;
  const terms = liveTerms(scheduling);
  return scheduling.nodeSelector.has(BUILD_LABEL) || (terms.length > 0 && terms.every(lists));
}

/** The builds that the pod has confined itself to, if it has. */
export function selectedBuilds(scheduling: Scheduling): Constraint | undefined {
  const selected = scheduling.nodeSelector.get(BUILD_LABEL);
  if (selected !== undefined) return { path: ['nodeSelector', BUILD_LABEL], values: [selected] };
  if (!selectsBuilds(scheduling)) return undefined;
  const lists = liveTerms(scheduling).map((term) => buildsOfTerm(term) ?? []);
  return { path: TERMS_PATH, values: lists.length === 1 ? (lists[0] ?? []) : [...new Set(lists.flat())] };
}
