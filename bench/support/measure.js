import { readFileSync, readdirSync } from 'node:fs';

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The time that the threads of a process have spent on a CPU. Node.js keeps its threads until it ends. */
export function cpuSeconds(pid) {
  const nanoseconds = (thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e9;
}

/** Returns MiB. VmRSS is resident memory now, and VmHWM its peak. */
export function memory(pid, field) {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** Runs the tasks in turn, so that noise falls on all alike. Returns each one's median, in milliseconds. */
export async function medians(tasks, rounds, warmUp = 1) {
  const times = tasks.map(() => []);
  for (let round = -warmUp; round < rounds; round++) {
    for (const offset of tasks.keys()) {
      const index = (offset + round + warmUp) % tasks.length;
      const started = performance.now();
      await tasks[index](round);
      if (round >= 0) times[index].push(performance.now() - started);
    }
  }
  return times.map(median);
}
