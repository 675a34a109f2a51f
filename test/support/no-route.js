// A network namespace with only loopback. Code for a cloud's identity may ask a metadata address, so it runs only there.
import { spawnSync } from 'node:child_process';
import { readlinkSync } from 'node:fs';

/** It names the namespace that was made, so a variable that leaks to another process proves nothing there. */
const MARK = 'RUNTIMEFIT_TEST_NAMESPACE';
const ENTER = `ip link set lo up && export ${MARK}="$(readlink /proc/self/ns/net)" && exec "$@"`;

/** The program and arguments that run a command in a new namespace. */
export function withNoRoute(...command) {
  return ['unshare', ['--net', '--map-root-user', 'sh', '-c', ENTER, 'sh', ...command]];
}

export function hasNoRoute() {
  return process.env[MARK] !== undefined && process.env[MARK] === readlinkSync('/proc/self/ns/net');
}

/** False if a namespace can be made here, and otherwise the reason to skip. */
export function cannotIsolate() {
  return spawnSync(...withNoRoute('true')).status !== 0 && 'needs a network namespace, from unshare and ip';
}

/** Runs this script again in a new namespace, and exits as that run does. Where it returns, it gives the options for `t.test`. */
export function isolate() {
  const skip = !hasNoRoute() && cannotIsolate();
  if (skip || hasNoRoute()) return { skip, timeout: 300_000 };
  const again = withNoRoute(process.execPath, ...process.execArgv, ...process.argv.slice(1));
  process.exit(spawnSync(...again, { stdio: 'inherit' }).status ?? 1);
}
