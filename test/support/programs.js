// Made-up programs, and layers that hold them.
import { buffer } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { pack } from 'tar-stream';
import { digestOf } from './registry.js';

const MACHINES = {
  amd64: { machine: 62 },
  arm64: { machine: 183 },
  386: { machine: 3, is32: true },
  arm: { machine: 40, is32: true },
  ppc64le: { machine: 21 },
  ppc64: { machine: 21, isBigEndian: true },
  s390x: { machine: 22, isBigEndian: true },
  riscv64: { machine: 243 },
  vax: { machine: 75, is32: true },
};

/** An executable file with an ELF header. */
export function elf(architecture) {
  const { machine, is32, isBigEndian } = MACHINES[architecture];
  const content = Buffer.alloc(64);
  content.set([0x7f, ...Buffer.from('ELF'), is32 ? 1 : 2, isBigEndian ? 2 : 1, 1]);
  content[isBigEndian ? 'writeUInt16BE' : 'writeUInt16LE'](machine, 18);
  return { mode: 0o755, content };
}

export const script = (firstLine) => ({ mode: 0o755, content: `${firstLine}\nexec "$@"\n` });
export const data = (content = '') => ({ mode: 0o644, content });
export const symlink = (linkname) => ({ type: 'symlink', linkname });
export const hardLink = (linkname) => ({ type: 'link', linkname });
export const FOLDER = { type: 'directory' };

/** A gzipped layer. `entries` maps names to what the functions above give, or is a list of such pairs. */
export async function layerBytes(entries) {
  const archive = pack();
  for (const [name, { content, ...header }] of Array.isArray(entries) ? entries : Object.entries(entries)) {
    archive.entry({ name, mtime: new Date(0), ...header }, content);
  }
  archive.finalize();
  return promisify(gzip)(await buffer(archive));
}

/** A layer's entry in a manifest, with its `bytes`. */
export async function layerOf(entries) {
  const bytes = await layerBytes(entries);
  return { digest: digestOf(bytes), size: bytes.length, bytes };
}
