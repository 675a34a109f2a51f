import type { Build } from './releases.js';

export type Isolation = 'process' | 'hyperv';

/** The long-term releases with a stable kernel interface, oldest first. */
const STABLE_ABI = [20348, 26100] as const;

export function parseIsolation(text: string): Isolation | undefined {
  const word = text.trim().toLowerCase().replace('hyper-v', 'hyperv');
  return word === 'process' || word === 'hyperv' ? word : undefined;
}

/**
 * Under process isolation, a host runs the builds from the long-term release before its own up to its own. This is the
 * rule of containerd/platforms.
 */
export function canRun(host: Build, container: Build, isolation: Isolation): boolean {
  if (isolation === 'hyperv') return host >= container;
  if (container < STABLE_ABI[0] || host <= container) return host === container;
  let oldest: Build = STABLE_ABI[0];
  for (let index = 1; (STABLE_ABI[index] ?? Infinity) <= host; index++) oldest = STABLE_ABI[index - 1] ?? oldest;
  return oldest <= container;
}

/** Under process isolation, containers of this build also run on some hosts of a later build. */
export function runsOnNewerHosts(container: Build): boolean {
  return container >= STABLE_ABI[0];
}
