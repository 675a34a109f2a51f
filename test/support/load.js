import { setTimeout as sleep } from 'node:timers/promises';
import { BUILD, pod } from './objects.js';
import { until } from './process.js';

/**
 * A steady stream of pod creations through the API server, as dry runs. Any that is refused or unplaced is a failure.
 * Three callers each pause for `pauseMs` between their requests.
 */
export function startLoad(plane, className, pauseMs = 150) {
  const failures = [];
  let done = 0;
  let isRunning = true;
  const worker = async () => {
    while (isRunning) {
      const reply = await plane.post(pod('load', className), '?dryRun=All').catch((error) => ({ text: error.message }));
      if (reply.status !== 201 || !reply.json.spec.nodeSelector?.[BUILD]) failures.push(reply.text);
      done++;
      await sleep(pauseMs);
    }
  };
  const workers = [worker(), worker(), worker()];
  const more = () => {
    const target = done + 12;
    return until('more requests', () => done >= target);
  };
  return {
    more,
    /** Returns the failures. */
    async stop() {
      await more();
      isRunning = false;
      await Promise.all(workers);
      return failures;
    },
  };
}
