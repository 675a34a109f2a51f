import { listed } from '../text/quote.js';
import { canRun, type Isolation } from '../windows/compatibility.js';
import { buildOfVersion, describeBuild, type Build } from '../windows/releases.js';
import { architectureOf, isAboveBaseline, narrowerOf } from './architecture.js';
import { isIndex, type FoundImage, type Variant } from './facts.js';

/** What a node or a class can run. An undefined part accepts anything. */
export interface Platform {
  readonly os: string | undefined;
  readonly architecture: string | undefined;
  /** Under process isolation it is the host's build. Under Hyper-V it is the newest build that a guest may have. */
  readonly build: Build | undefined;
  readonly isolation: Isolation;
  readonly runsWasm?: boolean | undefined;
  /** The node's runtime takes a 32-bit entry from an index that has none for the node itself. */
  readonly picksNarrower?: boolean | undefined;
}

/** The part of a platform in which an image differs from it. */
export type Mismatch = 'os' | 'architecture' | 'build';

export function buildOfVariant({ osVersion }: Variant): Build | undefined {
  return osVersion === undefined ? undefined : buildOfVersion(osVersion);
}

export function isWasm(variant: Variant): boolean {
  return architectureOf(variant) === 'wasm';
}

/** A variant's platform, spelt as nodes compare it. A pod's images meet many platforms, and are parsed only once. */
export interface Offer {
  readonly os: string;
  readonly architecture: string;
  readonly build: Build | undefined;
  /** A node would have to pick it from an index. */
  readonly isInIndex: boolean;
  readonly isAboveBaseline: boolean;
}

function offerOf(variant: Variant, isInIndex: boolean): Offer {
  const architecture = architectureOf(variant);
  return {
    os: variant.os.toLowerCase(),
    architecture,
    build: buildOfVariant(variant),
    isInIndex,
    isAboveBaseline: isAboveBaseline(architecture, variant.variant),
  };
}

export function offersOf(image: FoundImage): Offer[] {
  const isInIndex = isIndex(image);
  return image.variants.map((variant) => offerOf(variant, isInIndex));
}

/** A node runs a single manifest of its family's 32-bit architecture. From an index, only some runtimes pick one. */
function suitsArchitecture(ofNode: string, offer: Offer, picksNarrower = false): boolean {
  const { os, architecture, isInIndex } = offer;
  if (isInIndex && offer.isAboveBaseline) return false;
  if (architecture === ofNode) return true;
  return architecture === narrowerOf(ofNode) && os !== 'windows' && (!isInIndex || picksNarrower);
}

/** As in containerd, a Windows image without an os.version matches every host. */
function mismatchOf(platform: Platform, offer: Offer): Mismatch | undefined {
  const { os, architecture, build, isolation } = platform;
  // A Wasm runtime takes its modules on any node, and no other runtime takes them.
  if (offer.architecture === 'wasm') return platform.runsWasm ? undefined : 'os';
  if (os !== undefined && offer.os !== '' && os !== offer.os) return 'os';
  if (architecture !== undefined && !suitsArchitecture(architecture, offer, platform.picksNarrower))
    return 'architecture';
  const needed = offer.build;
  return build === undefined || needed === undefined || canRun(build, needed, isolation) ? undefined : 'build';
}

/** Whether the platform runs this variant. Give `isInIndex` where a node would have to pick it from an index. */
export function runs(platform: Platform, variant: Variant, isInIndex = false): boolean {
  return mismatchOf(platform, offerOf(variant, isInIndex)) === undefined;
}

/** What keeps an image's nearest variant from running on the platform. Undefined where a variant runs. */
export function imageMismatch(platform: Platform, offers: readonly Offer[]): Mismatch | undefined {
  let nearest: Mismatch = 'os';
  for (const offer of offers) {
    const mismatch = mismatchOf(platform, offer);
    if (mismatch === undefined) return undefined;
    if (mismatch === 'build' || nearest === 'os') nearest = mismatch;
  }
  return nearest;
}

/** Orders variants by their Windows build and revision. */
export function newestFirst(a: Variant, b: Variant): number {
  return (b.osVersion ?? '').localeCompare(a.osVersion ?? '', 'en', { numeric: true });
}

/** The variants that the platform runs. As in containerd, its own architecture comes first, then the newest build. */
export function runnable(platform: Platform, variants: readonly Variant[]): Variant[] {
  const isNative = (variant: Variant): number => Number(architectureOf(variant) === platform.architecture);
  return variants
    .filter((variant) => runs(platform, variant, variants.length > 1))
    .sort((a, b) => isNative(b) - isNative(a) || newestFirst(a, b));
}

export function describePlatform({ os, architecture, build }: Platform): string {
  const parts = [os, architecture].filter((part) => part !== undefined).join('/');
  return listed([build === undefined ? parts : `${parts} ${describeBuild(build)}`]);
}

export function describeVariant(variant: Variant): string {
  const build = buildOfVariant(variant);
  return `${variant.os && `${variant.os}/`}${variant.architecture}${variant.variant ? `/${variant.variant}` : ''}${build === undefined ? '' : ` ${describeBuild(build)}`}`;
}

export function describeVariants(variants: readonly Variant[]): string[] {
  return [...new Set(variants.map(describeVariant))];
}

/**
 * The variant that a Linux node of this architecture pulls. If the image has none for it, this is the first variant.
 */
export function pulledVariant(variants: readonly Variant[], architecture = 'amd64'): Variant | undefined {
  return runnable({ os: 'linux', architecture, build: undefined, isolation: 'process' }, variants)[0] ?? variants[0];
}
