// What an image's layers say about the programs that a container starts.
import type { Variant } from '../facts.js';
import type { Start } from './start.js';

/** An ELF file that the container runs. */
export interface Program {
  /** Its path in the image, after any symbolic links. */
  readonly path: string;
  /** As `kubernetes.io/arch` spells it. */
  readonly architecture: string;
  /** It is only an argument of a script, which may do something else with it than run it. */
  readonly isAssumed: boolean;
}

export interface ProgramFacts {
  /** In the order in which they start. */
  readonly programs: readonly Program[];
  /** Why a further program was not read, as a clause. */
  readonly unread?: string | undefined;
}

/** The facts, by `programKey`. */
export type Programs = ReadonlyMap<string, ProgramFacts>;

export function programKey({ digest }: Variant, start: Start): string {
  return `${digest} ${JSON.stringify(start)}`;
}

/** The 32-bit programs that a 64-bit kernel also runs. */
const NARROWER = new Map([
  ['amd64', '386'],
  ['arm64', 'arm'],
  ['mips64', 'mips'],
  ['mips64le', 'mipsle'],
  ['ppc64', 'ppc'],
  ['riscv64', 'riscv32'],
  ['s390x', 's390'],
]);

export function runsOn({ architecture }: Program, ofNode: string): boolean {
  return architecture === ofNode || architecture === NARROWER.get(ofNode);
}
