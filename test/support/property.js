import fc from 'fast-check';

/** Seeded, so that a failure repeats. PROPERTY_SEED and PROPERTY_RUNS search further. */
export const SEED = Number(process.env.PROPERTY_SEED ?? 1809);
const RUNS = Number(process.env.PROPERTY_RUNS ?? 2000);

const settingsFor = (share) => ({ seed: SEED, numRuns: Math.ceil(RUNS * share), includeErrorInReport: true });

/** `share` scales the number of runs down for a property whose cases are large. */
export function holds(t, title, arbitrary, check, share = 1) {
  t.doesNotThrow(() => fc.assert(fc.property(arbitrary, check), settingsFor(share)), title);
}

export function holdsAsync(t, title, arbitrary, check, share = 1) {
  return t.resolves(fc.assert(fc.asyncProperty(arbitrary, check), settingsFor(share)), title);
}
