// The guest's kernel and disk. The files in guest/ are its whole configuration.
import { cpSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { must } from '../support/process.js';
import { cached, digestOfFiles } from './cache.js';
import { CONTAINERD } from './downloads.js';
import { makeRoot, unpack } from './root-folder.js';

const GUEST_FILES = join(import.meta.dirname, 'guest');

export async function guestDisk(debs) {
  const programs = (await must('which', ['kubelet', 'kube-proxy'])).trim().split('\n');
  const inputs = [debs(/./), await must('kubelet', ['--version']), digestOfFiles(GUEST_FILES, import.meta.filename)];
  const folder = await cached('disk', inputs, async (parent) => {
    const root = join(parent, 'root');
    await makeRoot(root, debs(/^(?!containerd_|netavark_)/));
    for (const version of Object.keys(CONTAINERD)) {
      const packages = debs(/^containerd_/).filter((path) => path.includes(`/containerd_${version}.`));
      if (packages.length === 0) throw new Error(`Debian ${CONTAINERD[version]} does not have containerd ${version}.`);
      await unpack(join(root, 'opt', version), packages);
    }
    // The package leaves these links to its installation script.
    for (const name of ['iptables', 'ip6tables'].flatMap((base) => [base, `${base}-save`, `${base}-restore`])) {
      symlinkSync('xtables-nft-multi', join(root, 'usr/sbin', name));
    }
    const [release] = readdirSync(join(root, 'usr/lib/modules'));
    await must('chroot', [root, '/usr/sbin/depmod', release]);
    renameSync(join(root, `boot/vmlinuz-${release}`), join(parent, 'kernel'));
    await must('cp', [...programs, join(root, 'usr/local/bin')]);
    cpSync(GUEST_FILES, join(root, 'etc/guest'), { recursive: true });
    writeFileSync(join(root, 'etc/machine-id'), crypto.randomUUID().replaceAll('-', ''));
    await must('mke2fs', ['-t', 'ext4', '-O', '^has_journal', '-d', root, join(parent, 'disk.img'), '6G']);
    rmSync(root, { recursive: true });
  });
  return { kernel: join(folder, 'kernel'), disk: join(folder, 'disk.img') };
}
