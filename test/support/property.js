import fc from 'fast-check';

/** Seeded, so that a failure repeats. PROPERTY_SEED and PROPERTY_RUNS search further. */
export const SEED = Number(process.env.PROPERTY_SEED ?? 1809);
const RUNS = Number(process.env.PROPERTY_RUNS ?? 2000);

export function holds(t, title, arbitrary, check) {
  const settings = { seed: SEED, numRuns: RUNS, includeErrorInReport: true };
  t.doesNotThrow(() => fc.assert(fc.property(arbitrary, check), settings), title);
}
