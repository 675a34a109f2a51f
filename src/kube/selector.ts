import { asLabels, asList, asObject, asText, type Labels } from './json.js';

export interface Requirement {
  readonly key: string;
  readonly operator: string;
  readonly values: ReadonlySet<string>;
}

export function readRequirements(value: unknown): Requirement[] {
  return asList(value).map((item) => {
    const { key, operator, values } = asObject(item);
    return { key: asText(key), operator: asText(operator), values: new Set(asList(values).map(asText)) };
  });
}

/** A metav1.LabelSelector, with its matchLabels folded into the requirements. */
export function readLabelSelector(value: unknown): Requirement[] {
  const { matchLabels, matchExpressions } = asObject(value);
  const exact = [...asLabels(matchLabels)].map(([key, label]) => ({ key, operator: 'In', values: new Set([label]) }));
  return [...exact, ...readRequirements(matchExpressions)];
}

function integer(text: string | undefined): number {
  return text !== undefined && /^[+-]?\d+$/.test(text) ? Number(text) : NaN;
}

/** `value` is undefined where the label is absent. */
export function satisfies({ operator, values }: Requirement, value: string | undefined): boolean {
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
      return integer(value) > integer([...values][0]);
    case 'Lt':
      return integer(value) < integer([...values][0]);
    default:
      return false;
  }
}

export function matchesAll(requirements: readonly Requirement[], labels: Labels): boolean {
  return requirements.every((requirement) => satisfies(requirement, labels.get(requirement.key)));
}
