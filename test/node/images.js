// The container images that the node runs.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, must } from '../support/process.js';
import { cached, digestOfFiles } from './cache.js';
import { condaPackage } from './downloads.js';
import { makeRoot, unpack } from './root-folder.js';

const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** The name that the chart's default values give the image. */
export const OUR_IMAGE = `docker.io/library/runtimefit:${version}`;

/** A layer that holds only busybox. The sandbox image and the test pods' images are made of it. */
export async function busyboxLayer(debs) {
  const packages = debs(/^busybox/);
  const folder = await cached('busybox', packages, async (parent) => {
    await makeRoot(join(parent, 'root'), packages);
    await must('tar', ['-cf', 'layer.tar', '-C', 'root', '.'], { cwd: parent });
  });
  return join(folder, 'layer.tar');
}

/** Builds the project's Dockerfile as it is, on a base of Debian's C library and conda-forge's Node.js. */
export async function ourImage(debs) {
  const [nodejs, buildah] = [await condaPackage('nodejs', '24'), await condaPackage('buildah', '*')];
  const sent = readFileSync(join(ROOT, '.dockerignore'), 'utf8').match(/(?<=^!).*/gm);
  const script = join(import.meta.dirname, 'build-image.sh');
  const inputs = digestOfFiles(script, ...['Dockerfile', ...sent].map((path) => join(ROOT, path)));
  const folder = await cached('image', [inputs], async (parent) => {
    const work = join(parent, 'work');
    await makeRoot(join(work, 'base'), debs(/^(?:busybox-static|libc6)_/));
    for (const part of ['bin', 'lib']) {
      cpSync(join(nodejs, part), join(work, 'base/usr/local', part), { recursive: true, verbatimSymlinks: true });
    }
    // buildah looks for netavark, and for a file of logins, even when it uses neither.
    await unpack(join(work, 'netavark'), debs(/^netavark_/));
    mkdirSync(join(work, 'var-lib'));
    const files = {
      'containers.conf': `[engine]\nhelper_binaries_dir = ["${work}/netavark/usr/lib/podman"]\n`,
      'config.json': '{}',
      'policy.json': JSON.stringify({ default: [{ type: 'insecureAcceptAnything' }] }),
      npmrc: `registry=${await must('npm', ['config', 'get', 'registry'])}cafile=/etc/ssl/certs/ca-certificates.crt\n`,
    };
    for (const [name, content] of Object.entries(files)) writeFileSync(join(work, name), content);
    const env = { CONTAINERS_CONF: join(work, 'containers.conf'), DOCKER_CONFIG: work, TMPDIR: work };
    const args = [join(buildah, 'bin/buildah'), ROOT, OUR_IMAGE, join(parent, 'image.tar')];
    await must('unshare', ['--mount', 'bash', script, ...args], { cwd: work, env });
    rmSync(work, { recursive: true });
  });
  return join(folder, 'image.tar');
}
