// What `--binaries` must read before a pod is judged, and whether it did.
import { OverBudget } from '../kube/budget.js';
import type { Pod } from '../kube/pod.js';
import { hasUnknownClass, podSubject } from './decide.js';
import type { Context } from './rule.js';
import { landingReadings } from './programs/landing.js';
import { isRead, type Known, type Reading } from './programs/readings.js';

/** It is empty without `--binaries`, and for a pod on which no rule will run. */
export function wantedReadings(pod: Pod, namespace: string | undefined, context: Context & Known): Reading[] {
  if (!context.programs || hasUnknownClass(pod, context)) return [];
  try {
    return landingReadings(podSubject(pod, namespace, context), context);
  } catch (error) {
    if (error instanceof OverBudget) return [];
    throw error;
  }
}

export function hasUnreadPrograms(pod: Pod, namespace: string | undefined, context: Context & Known): boolean {
  return wantedReadings(pod, namespace, context).some((reading) => !isRead(reading, context));
}
