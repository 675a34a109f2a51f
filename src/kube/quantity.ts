const SUFFIXES = new Map<string, number>([
  ['', 1],
  ['m', 1e-3],
  ...['k', 'M', 'G', 'T', 'P', 'E'].map((suffix, index) => [suffix, 1000 ** (index + 1)] as const),
  ...['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'].map((suffix, index) => [suffix, 1024 ** (index + 1)] as const),
]);

/** A resource.Quantity that is not negative, as a number. */
export function parseQuantity(text: string): number | undefined {
  const [, digits, exponent, suffix = ''] = /^\+?(\d+(?:\.\d*)?|\.\d+)(?:([eE][+-]?\d+)|([A-Za-z]*))$/.exec(text) ?? [];
  const scale = SUFFIXES.get(suffix);
  return digits === undefined || scale === undefined ? undefined : Number(digits + (exponent ?? '')) * scale;
}
