// The folder in which `npm run test:node` keeps what it downloads and builds.
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/process.js';

const CACHE = join(ROOT, '.cache/test-node');

/** A digest of files, and of all the files below folders. */
export function digestOfFiles(...paths) {
  const hash = createHash('sha256');
  for (const path of paths) {
    const names = statSync(path).isDirectory() ? readdirSync(path, { recursive: true }).sort() : [''];
    for (const name of names.filter((entry) => statSync(join(path, entry)).isFile())) {
      hash.update(name).update(readFileSync(join(path, name)));
    }
  }
  return hash.digest('hex');
}

/** Fills an empty folder by calling `build`, unless an earlier run finished doing so for the same inputs. */
export async function cached(name, inputs, build) {
  const folder = join(CACHE, name);
  const stamp = `${folder}.inputs`;
  const wanted = JSON.stringify(inputs);
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return folder;
  console.log(`# Preparing ${name} in .cache/test-node`);
  for (const path of [stamp, folder]) rmSync(path, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await build(folder);
  writeFileSync(stamp, wanted);
  return folder;
}
