// The counts with which a plan ends.
import { VERDICTS, type Verdict } from './comparison.js';
import type { PlannedWorkload } from './workload.js';

export type Counts = Record<Verdict, number>;

export function countVerdicts(workloads: readonly PlannedWorkload[]): Counts {
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, 0])) as Counts;
  for (const { verdict } of workloads) counts[verdict]++;
  return counts;
}

/** In order of name. The namespace is null for manifests that name none. */
export function countsByNamespace(workloads: readonly PlannedWorkload[]): (Counts & { namespace: string | null })[] {
  const byNamespace = new Map<string, Counts>();
  for (const { namespace = '', verdict } of workloads) {
    const counts = byNamespace.get(namespace) ?? countVerdicts([]);
    counts[verdict]++;
    byNamespace.set(namespace, counts);
  }
  return [...byNamespace]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([name, counts]) => ({ namespace: name || null, ...counts }));
}

/** The images to rebuild. The one that blocks the most workloads comes first. */
export function blockingImages(workloads: readonly PlannedWorkload[]): { image: string; workloads: number }[] {
  const counts = new Map<string, number>();
  for (const image of workloads.flatMap(({ blockedBy = [] }) => blockedBy).sort())
    counts.set(image, (counts.get(image) ?? 0) + 1);
  return Array.from(counts, ([image, count]) => ({ image, workloads: count })).sort(
    (a, b) => b.workloads - a.workloads,
  );
}
