// The names that handlers are known to have, and the one that a mistyped name was meant to be.
import type { NodeGroup } from '../../../kube/node-group.js';
import { nearMiss } from '../../../text/similar.js';
import type { Context } from '../../rule.js';

/** The handlers that runtimes and their installers set up. Of two similar names, the more common one comes first. */
export const WELL_KNOWN_HANDLERS: readonly string[] = `
  runhcs-wcow-process runhcs-wcow-hypervisor runhcs-lcow runc crun runsc youki krun urunc runj rune sysbox-runc gvisor
  kata kata-qemu kata-clh kata-fc kata-remote kata-cc kata-qemu-snp kata-qemu-sev kata-qemu-se kata-qemu-tdx nvidia
  nvidia-cdi nvidia-legacy nvidia-experimental spin slight lunatic wws wasm wasi wasmedge wasmer wasmtime docker`
  .trim()
  .split(/\s+/);

/** The handlers that these nodes report, or that their running pods use. */
export function handlersOf(groups: readonly NodeGroup[]): string[] {
  return [...new Set(groups.flatMap(({ sample }) => sample.handlers ?? sample.working ?? []))].sort();
}

/** Every name that is known to be a handler: on a node, in the configuration, or in general. */
export function knownHandlers({ config, view }: Context): string[] {
  return [...handlersOf(view.nodes.groups()), ...config.windows.handlers.keys(), ...WELL_KNOWN_HANDLERS];
}

/**
 * The handler that this one looks like a mistyping of. A known handler is never a mistyping, because advice to replace
 * `runsc` with `runc` would take the pod out of its sandbox.
 */
export function intendedHandler(handler: string, peers: readonly NodeGroup[], context: Context): string | undefined {
  const known = knownHandlers(context);
  // Many OCI runtimes are named `run` and one letter, so such a name is more likely another runtime than a mistake.
  if (known.includes(handler) || /^(?:run[a-z]|[a-z]run)$/.test(handler)) return undefined;
  return nearMiss(handler, [...handlersOf(peers), ...known]);
}
