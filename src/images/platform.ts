import { listed } from '../text/quote.js';
import { canRun, type Isolation } from '../windows/compatibility.js';
import { buildOfVersion, describeBuild, type Build } from '../windows/releases.js';
import type { Variant } from './facts.js';

/** What a class can run. An undefined part accepts anything. */
export interface Platform {
  readonly os: string | undefined;
  readonly architecture: string | undefined;
  /** The host under process isolation; under Hyper-V, the newest guest. */
  readonly build: Build | undefined;
  readonly isolation: Isolation;
}

function buildOf({ osVersion }: Variant): Build | undefined {
  return osVersion === undefined ? undefined : buildOfVersion(osVersion);
}

/** As in containerd, a Windows image without an os.version matches every host. */
export function runs({ os, architecture, build, isolation }: Platform, variant: Variant): boolean {
  // A Wasm runtime takes its modules on whatever node it is.
  if (variant.architecture === 'wasm') return true;
  const needed = buildOf(variant);
  return (
    (os === undefined || os === variant.os) &&
    (architecture === undefined || architecture === variant.architecture) &&
    (build === undefined || needed === undefined || canRun(build, needed, isolation))
  );
}

/** The variants that it runs, best first: as in containerd, the newest build and revision. */
export function runnable(platform: Platform, variants: readonly Variant[]): Variant[] {
  return variants
    .filter((variant) => runs(platform, variant))
    .sort((a, b) => (b.osVersion ?? '').localeCompare(a.osVersion ?? '', 'en', { numeric: true }));
}

export function describePlatform({ os, architecture, build }: Platform): string {
  const parts = [os, architecture].filter((part) => part !== undefined).join('/');
  return listed([build === undefined ? parts : `${parts} ${describeBuild(build)}`]);
}

export function describeVariant(variant: Variant): string {
  const build = buildOf(variant);
  return `${variant.os}/${variant.architecture}${build === undefined ? '' : ` ${describeBuild(build)}`}`;
}

export function describeVariants(variants: readonly Variant[]): string[] {
  return [...new Set(variants.map(describeVariant))];
}

/** What a Linux node of this architecture pulls; of an image that has no such variant, its first. */
export function pulledVariant(variants: readonly Variant[], architecture = 'amd64'): Variant | undefined {
  return variants.find((variant) => variant.os === 'linux' && variant.architecture === architecture) ?? variants[0];
}
