// Tells from a file's first bytes how Linux would run it.

/** The kernel reads this much of a file to choose a loader, and no more of a script's first line. */
export const HEAD_BYTES = 256;

export type Format =
  | { readonly type: 'elf'; readonly architecture: string }
  | { readonly type: 'script'; readonly interpreter: string; readonly words: readonly string[] };

const ELF_MAGIC = 0x7f454c46;
const SCRIPT_MAGIC = 0x2321;

/** Go's name for each value of `e_machine`, which may depend on the word size and the byte order. */
const MACHINES = new Map<number, (is64: boolean, le: '' | 'le') => string>([
  [3, () => '386'],
  [8, (is64, le) => `mips${is64 ? '64' : ''}${le}`],
  [20, () => 'ppc'],
  [21, (_, le) => `ppc64${le}`],
  [22, (is64) => (is64 ? 's390x' : 's390')],
  [40, () => 'arm'],
  [62, () => 'amd64'],
  [183, () => 'arm64'],
  [243, (is64) => (is64 ? 'riscv64' : 'riscv32')],
  [258, () => 'loong64'],
]);

function elfFormat(head: Buffer): Format | undefined {
  const [is64, isLittleEndian] = [head[4] === 2, head[5] === 1];
  const machine = isLittleEndian ? head.readUInt16LE(18) : head.readUInt16BE(18);
  const architecture = MACHINES.get(machine)?.(is64, isLittleEndian ? 'le' : '');
  return architecture === undefined ? undefined : { type: 'elf', architecture };
}

/** As for the kernel, a carriage return is part of the word before it. */
function scriptFormat(head: Buffer): Format | undefined {
  const [line = ''] = head.toString('utf8', 2, HEAD_BYTES).split(/[\n\0]/, 1);
  const [interpreter, ...words] = line.split(/[ \t]+/).filter(Boolean);
  return interpreter === undefined ? undefined : { type: 'script', interpreter, words };
}

/** Undefined for a file that is neither a script nor an ELF file for a known machine. */
export function formatOf(head: Buffer): Format | undefined {
  if (head.length >= 20 && head.readUInt32BE(0) === ELF_MAGIC) return elfFormat(head);
  return head.length >= 2 && head.readUInt16BE(0) === SCRIPT_MAGIC ? scriptFormat(head) : undefined;
}
