// The programs that tests, the demo and the benchmark run: from KUBEBUILDER_ASSETS, PATH, or else installed in .cache.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CACHE = fileURLToPath(new URL('../.cache', import.meta.url));

/** TEST_KUBERNETES=oldest picks the oldest that the chart supports, whatever PATH has. */
const VERSIONS = {
  newest: { kubernetes: '1.34.3', helm: '4.2.0' },
  oldest: { kubernetes: '1.29.4', helm: '3.19.0' },
};

export const CONTROL_PLANE = ['etcd', 'kube-apiserver', 'kube-scheduler', 'kube-controller-manager', 'kubectl', 'helm'];
const FROM_CONDA = [...CONTROL_PLANE, 'crane'];
/** These have a prefix of their own, and come last on PATH, because they bring a Python that must not hide the user's. */
const EXTRAS = ['podman', 'skopeo', 'pre-commit', 'actionlint'];
/** It has a prefix of its own, so that conda need not find a version of it that suits Podman's. */
const BUILDAH = 'buildah';
/** The programs that come from Debian, each with the name of its package. */
const FROM_DEBIAN = { 'docker-registry': 'docker-registry', promtool: 'prometheus' };

export const PROGRAMS = [...FROM_CONDA, ...EXTRAS, BUILDAH, ...Object.keys(FROM_DEBIAN)];

export function isOnPath(program, path = process.env.PATH) {
  return path.split(delimiter).some((folder) => existsSync(join(folder, program)));
}

function succeeds(program, args, cwd) {
  return spawnSync(program, args, { cwd, stdio: ['ignore', 2, 2] }).status === 0;
}

function fromConda(name, programs, packages) {
  const prefix = join(CACHE, name);
  const installer = ['micromamba', 'mamba', 'conda'].find((program) => isOnPath(program));
  if (installer && !programs.every((program) => isOnPath(program, join(prefix, 'bin')))) {
    console.error(`Installing ${packages.join(', ')} from conda-forge into .cache`);
    rmSync(prefix, { recursive: true, force: true });
    succeeds(installer, [
      'create',
      '--quiet',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '--channel',
      'conda-forge',
      ...packages,
    ]);
  }
  return join(prefix, 'bin');
}

function kubernetesTools({ kubernetes, helm }) {
  const pinned = [`kubernetes-server=${kubernetes}`, `kubernetes-client=${kubernetes}`, `kubernetes-helm=${helm}`];
  return fromConda(`kubernetes-${kubernetes}`, FROM_CONDA, [...pinned, 'etcd', 'crane']);
}

/** The package is unpacked rather than installed, which needs no root and starts no service. */
function fromDebian(program) {
  const name = FROM_DEBIAN[program];
  const prefix = join(CACHE, name);
  const bin = join(prefix, 'usr', 'bin');
  if (!isOnPath(program, bin) && isOnPath('apt-get')) {
    mkdirSync(prefix, { recursive: true });
    succeeds('apt-get', ['-qq', '-o', 'APT::Sandbox::User=root', 'download', name], prefix);
    const archive = readdirSync(prefix).find((file) => file.endsWith('.deb'));
    if (archive) succeeds('dpkg-deb', ['--extract', archive, '.'], prefix);
  }
  return bin;
}

/** Returns a PATH that has the wanted programs, and a list of those that could not be found or installed. */
export function provideTools(wanted = PROGRAMS) {
  const chosen = process.env.TEST_KUBERNETES;
  if (chosen && !Object.hasOwn(VERSIONS, chosen)) throw new Error('TEST_KUBERNETES must be oldest or newest');
  const given = [process.env.KUBEBUILDER_ASSETS, process.env.PATH].filter(Boolean);
  const folders = chosen ? [kubernetesTools(VERSIONS[chosen]), ...given] : given;
  const lacking = () => wanted.filter((program) => !isOnPath(program, folders.join(delimiter)));
  // These go after KUBEBUILDER_ASSETS but before PATH, so that no other kubectl or Helm is used with this control
  // plane.
  if (lacking().some((program) => FROM_CONDA.includes(program)))
    folders.splice(-1, 0, kubernetesTools(VERSIONS.newest));
  for (const program of lacking()) if (program in FROM_DEBIAN) folders.push(fromDebian(program));
  if (lacking().some((program) => EXTRAS.includes(program))) folders.push(fromConda('extras', EXTRAS, EXTRAS));
  if (lacking().includes(BUILDAH)) folders.push(fromConda(BUILDAH, [BUILDAH], [BUILDAH]));
  return { path: folders.join(delimiter), missing: lacking() };
}

/** Ends the process if a program is missing. The demo and the benchmark cannot skip a part as tests do. */
export function requireTools(wanted) {
  const { path, missing } = provideTools(wanted);
  process.env.PATH = path;
  if (missing.length === 0) return;
  console.error(`Not found: ${missing.join(', ')}. Install micromamba, or put them on PATH.`);
  process.exit(2);
}
