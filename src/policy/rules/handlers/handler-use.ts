import type { NodeGroup } from '../../../kube/node-index.js';
import { hasHandler } from '../../../kube/node.js';
import type { Path } from '../../../kube/path.js';
import { nearest } from '../../../text/similar.js';
import type { Target } from '../../../windows/target.js';

/** A class or a pod, as the handler rules see it. */
export interface HandlerUse {
  readonly handler: string;
  readonly handlerPath: Path;
  /** The nodes of the class's OS that it fits. */
  peers(): readonly NodeGroup[];
}

/** Handlers that runtimes and their installers set up, with the likelier of two alike first. */
export const WELL_KNOWN_HANDLERS: readonly string[] = `
  runhcs-wcow-process runhcs-wcow-hypervisor runhcs-lcow runc crun runsc youki krun urunc runj rune sysbox-runc gvisor
  kata kata-qemu kata-clh kata-fc kata-remote kata-cc kata-qemu-snp kata-qemu-sev kata-qemu-se kata-qemu-tdx nvidia
  nvidia-cdi nvidia-legacy nvidia-experimental spin slight lunatic wws wasm wasmedge wasmer wasmtime docker`
  .trim()
  .split(/\s+/);

export function handlersOf(groups: readonly NodeGroup[]): string[] {
  return [...new Set(groups.flatMap(({ sample }) => sample.handlers ?? []))].sort();
}

/** Linux k3s nodes list runhcs-wcow-process, so handlers are compared within one OS. */
export function ofClassOs(groups: readonly NodeGroup[], target: Target, handler: string): readonly NodeGroup[] {
  const windows = groups.filter(({ sample }) => sample.os === 'windows');
  const others = groups.filter(({ sample }) => sample.os !== 'windows');
  if (target.hostOs?.declared) return target.hostOs.value === 'windows' ? windows : others;
  const [likely, unlikely] = target.hostOs ? [windows, others] : [others, windows];
  const offer = (nodes: NodeGroup[]): boolean => nodes.some(({ sample }) => hasHandler(sample, handler));
  return !offer(likely) && offer(unlikely) ? groups : likely;
}

/** Every node that it fits reports its handlers, and none has this one. */
export function isUnknownHandler(use: HandlerUse): boolean {
  const peers = use.handler === '' ? [] : use.peers();
  return peers.length > 0 && peers.every(({ sample }) => hasHandler(sample, use.handler) === false);
}

export function nearestHandler(use: HandlerUse): string {
  return nearest(use.handler, handlersOf(use.peers())) ?? '';
}
