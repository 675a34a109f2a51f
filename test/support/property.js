import fc from 'fast-check';

/** Seeded, so that a failure repeats. PROPERTY_SEED and PROPERTY_RUNS search further. */
export const SEED = Number(process.env.PROPERTY_SEED ?? 1809);
const RUNS = Number(process.env.PROPERTY_RUNS ?? 2000);

/** `share` scales the number of runs down for a property whose cases are large. */
export function holds(t, title, arbitrary, check, share = 1) {
  const settings = { seed: SEED, numRuns: Math.ceil(RUNS * share), includeErrorInReport: true };
  t.doesNotThrow(() => fc.assert(fc.property(arbitrary, check), settings), title);
}
