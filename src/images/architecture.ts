// CPU architectures, spelt and matched as containerd/platforms does it.
import type { Variant } from './facts.js';

/** The values of kubernetes.io/arch that kubelets are built for. */
export const NODE_ARCHITECTURES: readonly string[] = ['amd64', 'arm', 'arm64', 'ppc64le', 'riscv64', 's390x'];

const SPELLINGS = new Map([
  ['x86_64', 'amd64'],
  ['x86-64', 'amd64'],
  ['i386', '386'],
  ['aarch64', 'arm64'],
  ['armhf', 'arm'],
  ['armel', 'arm'],
  ['wasm32', 'wasm'],
]);

/** The 32-bit architecture that a 64-bit Linux node also accepts. */
const NARROWER = new Map([
  ['amd64', '386'],
  ['arm64', 'arm'],
]);

export function architectureOf({ architecture }: Variant): string {
  const written = architecture.toLowerCase();
  return SPELLINGS.get(written) ?? written;
}

/**
 * containerd takes every amd64 node for level v1, so from an index it never picks an entry for amd64/v2 or higher.
 * A Node does not report the level of an Arm CPU, so any Arm variant may match.
 */
export function suitsArchitecture(ofNode: string, variant: Variant, isInIndex: boolean): boolean {
  const architecture = architectureOf(variant);
  if (architecture === 'amd64' && isInIndex && /^v[2-9]/i.test(variant.variant ?? '')) return false;
  return architecture === ofNode || (architecture === NARROWER.get(ofNode) && variant.os !== 'windows');
}
