// Which programs decide whether a Linux node can run a pod, and what was found about them.
import { architectureOf } from '../../images/architecture.js';
import { isIndex, type FoundImage, type ImageFacts, type Variant } from '../../images/facts.js';
import { describeVariant, isWasm, runnable, runs, type Platform } from '../../images/platform.js';
import { programKey, runsOn, type Program, type Programs } from '../../images/programs/facts.js';
import { startOf, type Start } from '../../images/programs/start.js';
import { asList, asObject, asText } from '../../kube/json.js';
import type { Container, Pod } from '../../kube/pod.js';
import { quote } from '../../text/quote.js';

/** The part of a context that says what registries hold. */
export interface Known {
  readonly images?: ReadonlyMap<string, ImageFacts> | undefined;
  readonly programs?: Programs | undefined;
}

/** A container's start from one variant of its image, on the nodes of one architecture. */
export interface Reading {
  readonly container: Container;
  readonly image: FoundImage;
  readonly variant: Variant;
  readonly start: Start;
  readonly nodeArchitecture: string;
  /** The manifest says that the variant runs on those nodes. Otherwise it is the image's only one, and may be mislabelled. */
  readonly isMatched: boolean;
}

export interface ProgramFault extends Reading {
  readonly program: Program;
}

/** The variants that may hold ELF programs. A config that names no OS is taken to be for Linux. */
export function linuxVariants({ variants }: FoundImage): Variant[] {
  return variants.filter((variant) => /^(?:linux)?$/i.test(variant.os) && !isWasm(variant));
}

function variantOn(architecture: string, image: FoundImage): Pick<Reading, 'variant' | 'isMatched'> | undefined {
  const platform: Platform = { os: 'linux', architecture, build: undefined, isolation: 'process' };
  const variants = linuxVariants(image);
  const matched = runnable(platform, variants).find((variant) => runs(platform, variant, isIndex(image)));
  const variant = matched ?? (variants.length === 1 ? variants[0] : undefined);
  return variant && { variant, isMatched: matched !== undefined };
}

export function readingsOf(pod: Pod, architectures: readonly string[], { images }: Known): Reading[] {
  return pod.containers.flatMap((container) => {
    const image = images?.get(container.image);
    if (!image?.found || container.isNeverPulled) return [];
    const [, list, index] = container.path;
    const start = startOf(asObject(asList(pod.spec[asText(list)])[Number(index)]));
    return architectures.flatMap((nodeArchitecture) => {
      const chosen = variantOn(nodeArchitecture, image);
      return chosen ? [{ container, image, start, nodeArchitecture, ...chosen }] : [];
    });
  });
}

function programsOf({ variant, start }: Reading, { programs }: Known): readonly Program[] {
  return programs?.get(programKey(variant, start))?.programs ?? [];
}

/** Whether every program that the container starts there was read. */
export function isRead({ variant, start }: Reading, { programs }: Known): boolean {
  const facts = programs?.get(programKey(variant, start));
  return facts !== undefined && facts.unread === undefined;
}

/** The first program that the nodes cannot run, although the manifest says that they can. */
export function foreignProgram(reading: Reading, known: Known): Program | undefined {
  if (!reading.isMatched) return undefined;
  return programsOf(reading, known).find((program) => !runsOn(program, reading.nodeArchitecture));
}

/** Why a Linux node of this architecture cannot run the pod, although the manifests say that it can. */
export function programFaults(pod: Pod, architecture: string | undefined, known: Known): ProgramFault[] {
  if (!known.programs || architecture === undefined) return [];
  return readingsOf(pod, [architecture], known).flatMap((reading) => {
    const program = foreignProgram(reading, known);
    return program ? [{ ...reading, program }] : [];
  });
}

/** A program that contradicts the manifest, where all of them suit nodes that the manifest rules out. */
export function mislabelledProgram(reading: Reading, known: Known): Program | undefined {
  const programs = reading.isMatched ? [] : programsOf(reading, known);
  if (!programs.every((program) => runsOn(program, reading.nodeArchitecture))) return undefined;
  return programs.find((program) => !runsOn(program, architectureOf(reading.variant)));
}

/** A node pulls a single manifest whatever platform it names, so there the programs decide whether the image runs. */
export function runsDespiteManifest(image: string, pod: Pod, architecture: string | undefined, known: Known): boolean {
  if (!known.programs || architecture === undefined) return false;
  const readings = readingsOf(pod, [architecture], known).filter(({ container }) => container.image === image);
  return readings.length > 0 && readings.every((one) => !isIndex(one.image) && mislabelledProgram(one, known));
}

export function describeProgramFault({ container, variant, program }: ProgramFault): string {
  return `the ${describeVariant(variant)} variant of ${quote(container.image)} starts ${quote(program.path)}, which is built for ${program.architecture}`;
}
