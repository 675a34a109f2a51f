import { asLabels, asList, asObject, asText, type Labels } from './json.js';

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: ReadonlySet<string>;
}

const NO_VALUES: ReadonlySet<string> = new Set();

function readValues(values: readonly unknown[]): ReadonlySet<string> {
  if (values.length === 0) return NO_VALUES;
  const texts = new Set<string>();
  for (const value of values) texts.add(asText(value));
  return texts;
}

export function readRequirements(value: unknown): Requirement[] {
  return asList(value).map((item) => {
    const { key, operator, values } = asObject(item);
    return { key: asText(key), operator: asText(operator), values: readValues(asList(values)) };
  });
}

/** A metav1.LabelSelector, with its matchLabels folded into the requirements. */
export function readLabelSelector(value: unknown): Requirement[] {
  const { matchLabels, matchExpressions } = asObject(value);
  const exact = [...asLabels(matchLabels)].map(([key, label]) => ({ key, operator: 'In', values: new Set([label]) }));
  return [...exact, ...readRequirements(matchExpressions)];
}

/** Returns NaN if the text is not an integer, so that every comparison with it is false. */
export function integer(text: string | undefined): number {
  return text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
}

function bound({ values }: Requirement): number {
  const [first] = values;
  return integer(first);
}

/** `value` is undefined where the label is absent. */
export function satisfies(requirement: Requirement, value: string | undefined): boolean {
  const { operator, values } = requirement;
  switch (operator) {
    case 'In':
      return value !== undefined && values.has(value);
    case 'NotIn':
      return value === undefined || !values.has(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    case 'Gt':
      return integer(value) > bound(requirement);
    case 'Lt':
      return integer(value) < bound(requirement);
    default:
      return false;
  }
}

export function matchesAll(requirements: readonly Requirement[], labels: Labels): boolean {
  return requirements.every((requirement) => satisfies(requirement, labels.get(requirement.key)));
}

/** The values that are left of those that the requirements on one label list, or undefined if they list none. */
export function listedValues(requirements: readonly Requirement[]): string[] | undefined {
  const listing = requirements.find(({ operator }) => operator === 'In');
  const others = requirements.filter((requirement) => requirement !== listing);
  return (
    listing && others.reduce((left, other) => left.filter((value) => satisfies(other, value)), [...listing.values])
  );
}

/** Whether some value of a label, or its absence, satisfies all of these requirements on it. */
export function isSatisfiable(requirements: readonly Requirement[]): boolean {
  const holds = (value: string | undefined): boolean => requirements.every((each) => satisfies(each, value));
  const listing = requirements.find(({ operator }) => operator === 'In');
  if (listing) return [...listing.values].some(holds);
  // No requirement can list this value. As an integer, it is the least that every Gt allows.
  const above = requirements.filter(({ operator }) => operator === 'Gt').map(bound);
  return holds(undefined) || holds(`+${Math.max(-1, ...above) + 1}`);
}

/** One requirement that means the same as several with one key and one operator. */
function combine(first: Requirement, others: readonly Requirement[]): Requirement {
  if (others.length === 0) return first;
  if (first.operator === 'In') {
    const common = others.reduce((kept, { values }) => kept.filter((value) => values.has(value)), [...first.values]);
    return { ...first, values: new Set(common) };
  }
  if (first.operator === 'NotIn') {
    const all = new Set(first.values);
    for (const { values } of others) values.forEach((value) => all.add(value));
    return { ...first, values: all };
  }
  // Of several Gt or Lt, the strictest stands. One without an integer matches nothing, which is the strictest of all.
  const sign = first.operator === 'Gt' ? 1 : -1;
  return others.reduce(
    (kept, next) => (Number.isNaN(bound(next)) || sign * bound(next) > sign * bound(kept) ? next : kept),
    first,
  );
}

const OPERATORS = new Set(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);

function byOperator(requirements: readonly Requirement[]): Requirement[] {
  const alike = new Map<string, [Requirement, Requirement[]]>();
  for (const requirement of requirements) {
    const operator = OPERATORS.has(requirement.operator) ? requirement.operator : '';
    if (!alike.get(operator)?.[1].push(requirement)) alike.set(operator, [requirement, []]);
  }
  return Array.from(alike.values(), ([first, others]) => combine(first, others));
}

/** The requirements on each key, combined to one for each operator, so that testing a value takes constant time. */
export function byKey(requirements: readonly Requirement[]): Map<string, Requirement[]> {
  const keyed = new Map<string, Requirement[]>();
  const repeated = new Set<string>();
  for (const requirement of requirements) {
    const earlier = keyed.get(requirement.key);
    if (earlier?.push(requirement)) repeated.add(requirement.key);
    else keyed.set(requirement.key, [requirement]);
  }
  for (const key of repeated) keyed.set(key, byOperator(keyed.get(key) ?? []));
  return keyed;
}
