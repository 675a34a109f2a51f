// The packages that the guest and the images are made of. None is installed on this machine.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { must } from '../support/process.js';
import { cached } from './cache.js';

/** The Debian release that has each version of containerd. Both builds run on the C library of trixie. */
export const CONTAINERD = { 1.7: 'trixie', 2: 'forky' };

/** kmod loads liblzma5 without depending on it, and without it depmod skips every module and still succeeds. */
const USERLAND = 'busybox-static containernetworking-plugins crun iptables kmod liblzma5 mount runc'.split(' ');
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Options that give apt a state of its own, in which it knows both releases and believes that nothing is installed. */
async function privateApt(folder) {
  const known = await must('apt-get', ['indextargets', '--format', '$(REPO_URI)', 'Origin: Debian', 'Label: Debian']);
  const [mirror] = known.split('\n');
  if (!mirror) throw new Error('apt knows no Debian mirror. Run `apt-get update` on a Debian machine first.');
  for (const path of ['lists/partial', 'archives/partial', 'none']) mkdirSync(join(folder, path), { recursive: true });
  const sources = Object.values(CONTAINERD).map((suite) => `deb [signed-by=${KEYRING}] ${mirror} ${suite} main\n`);
  writeFileSync(join(folder, 'sources.list'), sources.join(''));
  writeFileSync(join(folder, 'status'), '');
  return Object.entries({
    'Dir::State': folder,
    'Dir::Cache': folder,
    'Dir::State::status': join(folder, 'status'),
    'Dir::Etc::SourceList': join(folder, 'sources.list'),
    'Dir::Etc::SourceParts': join(folder, 'none'),
    'APT::Default-Release': 'trixie',
    'APT::Install-Recommends': false,
    'APT::Sandbox::User': 'root',
  }).map(([key, value]) => `--option=${key}=${value}`);
}

/** Returns a function that gives the paths of the downloaded packages whose file names match a pattern. */
export async function debianPackages() {
  const folder = await cached('debian', [USERLAND, CONTAINERD], async (state) => {
    const apt = await privateApt(state);
    const cwd = join(state, 'archives');
    await must('apt-get', [...apt, 'update']);
    await must('apt-get', [...apt, '--yes', '--download-only', 'install', ...USERLAND]);
    const [kernel] = /linux-image-\d\S+/.exec(await must('apt-cache', [...apt, 'depends', 'linux-image-cloud-amd64']));
    const runtimes = Object.values(CONTAINERD).map((suite) => `containerd/${suite}`);
    await must('apt-get', [...apt, 'download', kernel, 'netavark', ...runtimes], { cwd });
  });
  const archives = join(folder, 'archives');
  return (pattern) =>
    readdirSync(archives)
      .filter((name) => name.endsWith('.deb') && pattern.test(name))
      .map((name) => join(archives, name));
}

/** Returns the folder that holds the package's `bin` and `lib`. */
export async function condaPackage(name, version) {
  const folder = await cached(name, [version], (parent) => {
    const flags = ['--yes', '--prefix', join(parent, 'env'), '--override-channels', '--channel', 'conda-forge'];
    return must('micromamba', ['create', ...flags, `${name}=${version}`], { env: { HOME: homedir() } });
  });
  return join(folder, 'env');
}
