// A cluster of one real node. The control plane runs here, and the kubelet and containerd run in an emulated guest.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeCertificate } from '../../certs/make.js';
import { ControlPlane } from '../support/control-plane.js';
import { must, start, tempFolder, until } from '../support/process.js';

// The files in guest/ have these addresses too.
const HOST = '192.168.90.1';
const GUEST = '192.168.90.2';
const SERVICES = '10.96.0.0/24';
const PODS = '10.244.0.0/24';
export const REGISTRY = `${HOST}:5000`;
export const NODE = 'guest';

/** How long any one step may take. An emulated processor is slow, and much slower still on busy cores. */
export const PATIENCE_SECONDS = 1200;

/** Polls for a truthy value, seldom enough to leave the processor to the guest. */
export function eventually(what, probe) {
  return until(what, () => sleep(1000).then(probe), PATIENCE_SECONDS);
}

async function connectGuest() {
  const links = JSON.parse(await must('ip', ['-json', 'link']));
  if (links.some(({ flags }) => flags.includes('UP'))) {
    throw new Error('This must run in a new network namespace. Use `npm run test:node`.');
  }
  const commands = [
    'link set lo up',
    'tuntap add guest mode tap',
    'link set guest up',
    `address add ${HOST}/24 dev guest`,
    ...[SERVICES, PODS].map((range) => `route add ${range} via ${GUEST}`),
  ];
  await must('ip', ['-batch', '-'], { input: commands.join('\n') });
}

/** An archive with a kubeconfig that reaches the API server from the guest. */
async function credentialsDisk(plane, cert) {
  const config = JSON.parse(readFileSync(plane.kubeconfig, 'utf8'));
  config.clusters[0].cluster = { server: `https://${HOST}:${plane.port}`, 'certificate-authority-data': btoa(cert) };
  const folder = tempFolder({ kubeconfig: config });
  await must('tar', ['-cf', 'credentials.tar', 'kubeconfig'], { cwd: folder });
  return join(folder, 'credentials.tar');
}

function bootGuest({ kernel, disk, image, containerd, log }, credentials) {
  const drive = (id, file, device) => [
    ...['-drive', `id=${id},file=${file},format=raw,if=none,snapshot=on`],
    ...['-device', `${device},drive=${id},serial=${id}`],
  ];
  const parameters = 'root=/dev/nvme0n1 rootwait rw init=/etc/guest/init console=ttyS0 quiet mitigations=off panic=1';
  return start('qemu-system-x86_64', [
    ...'-accel tcg -cpu Nehalem -m 3G -nodefaults -no-reboot -display none -device virtio-rng-pci'.split(' '),
    ...['-netdev', 'tap,id=net,ifname=guest,script=no,downscript=no', '-device', 'virtio-net-pci,netdev=net,romfile='],
    ...['-serial', `file:${log}`, '-kernel', kernel, '-append', `${parameters} containerd=${containerd}`],
    // Debian's cloud kernel has NVMe built in, so it needs no initial RAM disk to mount the root.
    ...drive('root', disk, 'nvme'),
    // The kernel names NVMe disks in no fixed order, but it always calls these two vda and vdb.
    ...drive('credentials', credentials, 'virtio-blk-pci'),
    ...drive('image', image, 'virtio-blk-pci'),
  ]);
}

/** Returns the control plane once the node is Ready and has the project's image. All of it ends with this process. */
export async function startCluster(guest) {
  await connectGuest();
  const { cert, certFile, keyFile } = await writeCertificate(tempFolder(), { hosts: [HOST, '10.96.0.1'] });
  const plane = await ControlPlane.start({
    apiFlags: {
      'bind-address': '0.0.0.0',
      'advertise-address': HOST,
      'tls-sni-cert-key': `${certFile},${keyFile}:${HOST}`,
      'endpoint-reconciler-type': 'lease',
      'service-cluster-ip-range': SERVICES,
      'disable-admission-plugins': '',
      'kubelet-preferred-address-types': 'InternalIP',
    },
  });
  writeFileSync(guest.log, '');
  const qemu = bootGuest(guest, await credentialsDisk(plane, cert));
  const common = [`--kubeconfig=${plane.kubeconfig}`, '--secure-port=0', '--leader-elect=false'];
  const ofControllers = [`--root-ca-file=${certFile}`, `--flex-volume-plugin-dir=${tempFolder()}`];
  start('kube-controller-manager', [...common, ...ofControllers, '--node-monitor-grace-period=10m']);
  start('kube-scheduler', common);
  start('crane', ['registry', 'serve', '--address', REGISTRY]);

  const isUp = async () => {
    const { spec, status } = (await plane.api(`/api/v1/nodes/${NODE}`)).json;
    const isReady = status.conditions.some(({ type, status }) => type === 'Ready' && status === 'True');
    return isReady && !spec.taints && readFileSync(guest.log, 'utf8').includes('The image is imported.');
  };
  await eventually(`the node. See ${guest.log}`, () => qemu.code !== undefined || isUp());
  if (qemu.code !== undefined) throw new Error(`The guest ended. See ${guest.log}\n${qemu.stderr}`);
  return plane;
}
