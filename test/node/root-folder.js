// Folders that become the root file system of the guest or of an image.
import { chmodSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { must } from '../support/process.js';

const MERGED = ['bin', 'sbin', 'lib', 'lib64'];

/** Unpacks Debian packages without running their scripts, and without their documentation or any device file. */
export async function unpack(folder, packages) {
  mkdirSync(folder, { recursive: true });
  const skipped = ['dev', 'usr/share/doc', 'usr/share/man', 'usr/share/locale'].map((path) => `--exclude=./${path}`);
  const script = `dpkg-deb --fsys-tarfile "$1" | tar -xC "$2" --keep-directory-symlink ${skipped.join(' ')}`;
  for (const file of packages) await must('bash', ['-o', 'pipefail', '-c', script, 'unpack', file, folder]);
}

/** Lays out a root file system with these packages, which must include busybox. No link in it leads outside it. */
export async function makeRoot(root, packages) {
  for (const path of ['dev', 'etc', 'proc', 'root', 'run', 'sys', 'tmp', 'var/log', 'usr/local/bin']) {
    mkdirSync(join(root, path), { recursive: true });
  }
  for (const name of MERGED) {
    mkdirSync(join(root, 'usr', name));
    symlinkSync(`usr/${name}`, join(root, name));
  }
  symlinkSync('../run', join(root, 'var/run'));
  chmodSync(join(root, 'tmp'), 0o1777);
  writeFileSync(join(root, 'etc/passwd'), 'root:x:0:0:root:/root:/bin/sh\n');
  writeFileSync(join(root, 'etc/group'), 'root:x:0:\n');
  await unpack(root, packages);
  rmSync(join(root, 'usr/lib/x86_64-linux-gnu/gconv'), { recursive: true, force: true });
  const isTaken = (name) => ['bin', 'sbin'].some((bin) => lstatSync(join(root, bin, name), { throwIfNoEntry: false }));
  for (const applet of (await must(join(root, 'bin/busybox'), ['--list'])).trim().split('\n')) {
    if (!isTaken(applet)) symlinkSync('busybox', join(root, 'bin', applet));
  }
}
