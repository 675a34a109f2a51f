// `npm run test:node`: prepares a guest, and runs checks.js against it once for each version of containerd.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { CONTROL_PLANE, isOnPath, requireTools } from '../../scripts/tools.js';
import { guestDisk } from './disk.js';
import { CONTAINERD, debianPackages } from './downloads.js';
import { busyboxLayer, ourImage } from './images.js';

/** The programs that this machine must have, each with what provides it. */
const PROGRAMS = {
  'qemu-system-x86_64': "Debian's qemu-system-x86",
  mke2fs: "Debian's e2fsprogs",
  ip: "Debian's iproute2",
  unshare: "Debian's util-linux",
  'apt-get': 'Debian',
  micromamba: 'micromamba',
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const versions = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CONTAINERD).sort();
if (!versions.every((version) => Object.hasOwn(CONTAINERD, version))) {
  refuse(`Name the versions of containerd to test, out of ${Object.keys(CONTAINERD).sort().join(' and ')}.`);
}
process.env.PATH += `${delimiter}/usr/sbin`;
const missing = [
  ...(process.platform === 'linux' && process.arch === 'x64' ? [] : ['Linux on x86-64']),
  ...(process.getuid?.() === 0 ? [] : ['root']),
  ...(existsSync('/dev/net/tun') ? [] : ['/dev/net/tun']),
  ...Object.entries(PROGRAMS).flatMap(([program, source]) => (isOnPath(program) ? [] : [source])),
];
if (missing.length > 0) refuse(`The tests on a real node need ${missing.join(', ')}.`);
// Installing the control plane brings the kubelet and kube-proxy too.
requireTools([...CONTROL_PLANE, 'crane', 'kubelet', 'kube-proxy']);

const debs = await debianPackages();
const parts = { ...(await guestDisk(debs)), image: await ourImage(debs), busybox: await busyboxLayer(debs) };
for (const containerd of versions) {
  const guest = { ...parts, containerd, log: join(dirname(parts.disk), `../containerd-${containerd}.log`) };
  // The network namespace has no route out. The PID namespace ends QEMU and the control plane however the test ends.
  const namespaces = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc'];
  const command = [process.execPath, join(import.meta.dirname, 'checks.js'), JSON.stringify(guest)];
  if (spawnSync('unshare', [...namespaces, ...command], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
