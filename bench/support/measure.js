import { readFileSync } from 'node:fs';

export function median(values) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

/** The user and system time of all threads of a process. /proc counts in hundredths of a second. */
export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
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
