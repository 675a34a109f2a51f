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

/** Nodes take themselves for amd64/v1 or arm64/v8, so from an index they pick no entry for a higher level. */
const ABOVE_BASELINE = new Map([
  ['amd64', /^v?[2-9]/i],
  ['arm64', /^v?(?:9|8\.[1-9])/i],
]);

/** A Node does not report the level of a 32-bit Arm CPU, so no such variant counts as too high. */
export function isAboveBaseline(architecture: string, level: string | undefined): boolean {
  return level !== undefined && ABOVE_BASELINE.get(architecture)?.test(level) === true;
}

export function narrowerOf(architecture: string): string | undefined {
  return NARROWER.get(architecture);
}

/** Docker and containerd before 2.1 pick a 32-bit entry from an index that lacks their own. CRI-O does not. */
export function picksNarrower(runtime: string | undefined): boolean {
  return runtime !== undefined && /^(?:docker:|containerd:\/\/v?(?:1\.|2\.0\.))/.test(runtime);
}
