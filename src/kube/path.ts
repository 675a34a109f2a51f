import { quote } from '../text/quote.js';

/** Where a value is in an object. It is rendered as a field, a JSON pointer or a line. */
export type Path = readonly (string | number)[];

/** `spec.nodeSelector[kubernetes.io/os]`, as the API server writes fields. */
export function fieldOf(path: Path): string {
  const steps = path.map((step) => {
    if (typeof step === 'number') return `[${step}]`;
    if (/^[A-Za-z]\w{0,62}$/.test(step)) return `.${step}`;
    return /^[\w./-]{1,317}$/.test(step) ? `[${step}]` : `[${quote(step)}]`;
  });
  return steps.join('').replace(/^\./, '');
}

/** Escapes one step of a JSON pointer, as RFC 6901 requires. */
export function pointerStep(key: string): string {
  return key.replaceAll('~', '~0').replaceAll('/', '~1');
}

/** Splits a JSON pointer into its steps, and undoes the escapes in each. */
export function pointerSteps(pointer: string): string[] {
  const [, ...steps] = pointer.split('/');
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}
