import { asText } from '../kube/json.js';
import type { OtherObject, Remark } from '../manifests/read.js';
import { listed } from '../text/quote.js';

/** Names the kinds that a command did not read, with their counts. */
export function skippedKinds(others: readonly OtherObject[]): Remark[] {
  const counts = new Map<string, number>();
  for (const { object } of others) counts.set(asText(object.kind), (counts.get(asText(object.kind)) ?? 0) + 1);
  const kinds = [...counts].sort(([, a], [, b]) => b - a).map(([kind, count]) => `${kind} (${count})`);
  return kinds.length === 0 ? [] : [{ message: `skipped the objects of other kinds: ${listed(kinds, 20)}` }];
}
