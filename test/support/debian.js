// Debian's own programs for amd64 and arm64, from which tests build images.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, must } from './process.js';

const FOLDER = join(ROOT, '.cache/debian-programs');
const PACKAGES = ['dash', 'hello', 'tini'];
const ARCHITECTURES = ['amd64', 'arm64'];

/** apt gets lists of its own, so the system need not know the other architecture. */
async function download() {
  const partial = `${FOLDER}.partial`;
  const lists = join(partial, 'lists');
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(join(lists, 'partial'), { recursive: true });
  const settings = [
    `APT::Architectures=${ARCHITECTURES.join()}`,
    'APT::Sandbox::User=root',
    'Acquire::Languages=none',
    `Dir::State::Lists=${lists}`,
    `Dir::Cache=${lists}`,
  ];
  const apt = (...args) => must('apt-get', [...settings.flatMap((one) => ['-o', one]), ...args], { cwd: partial });
  await apt('update');
  await apt('download', ...PACKAGES.flatMap((name) => ARCHITECTURES.map((one) => `${name}:${one}`)));
  rmSync(lists, { recursive: true });
  renameSync(partial, FOLDER);
}

/** Unpacks each package into a subfolder such as `dash-arm64`. The packages are downloaded once, into .cache. */
export async function unpackDebianPrograms(folder) {
  if (!existsSync(FOLDER)) await download();
  for (const file of readdirSync(FOLDER)) {
    await must('dpkg-deb', ['--extract', join(FOLDER, file), join(folder, file.replace(/_.*_(\w+)\.deb$/, '-$1'))]);
  }
}
