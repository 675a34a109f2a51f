// Reads what `--mirrors` names: manifests, a registries.conf, a folder of those, or containerd's certs.d.
import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { MIRROR_KINDS } from '../../kube/object.js';
import { STANDARD_INPUT } from '../../manifests/files.js';
import { describeRemark, displayName, parseManifests, readState } from '../../manifests/read.js';
import { InputError, causeOf, codeOf } from '../../text/errors.js';
import { readCertsFolder } from './certs-d.js';
import { inFile, readAs } from '../files.js';
import { isMirrorKind, tableOfMirrorSets, type MirrorObject } from './mirror-sets.js';
import { Mirrors, type MirrorTable } from './mirrors.js';
import { PrefixTable, type PrefixEntry } from './prefix-table.js';
import { parseRegistriesConf } from './registries-conf.js';

const EXPECTED = `a registries.conf, a certs.d folder, or manifests of ${MIRROR_KINDS.join(', ')}`;

/** What one path holds. */
type Found = MirrorTable | MirrorObject[];

/** registries.conf comes first, and a later file's entry replaces an earlier file's entry of the same prefix. */
async function readConfFolder(folder: string): Promise<MirrorTable | undefined> {
  const filesIn = async (path: string): Promise<string[]> =>
    (await readdir(path))
      .filter((name) => /^[^.].*\.conf$/.test(name))
      .sort()
      .map((name) => join(path, name));
  const names = await readdir(folder);
  // /etc/containers holds other .conf files, such as storage.conf.
  const files = names.includes('registries.conf') ? [join(folder, 'registries.conf')] : await filesIn(folder);
  if (names.includes('registries.conf.d')) files.push(...(await filesIn(join(folder, 'registries.conf.d'))));
  let entries: PrefixEntry[] = [];
  for (const file of files) {
    const added = await readAs(file, parseRegistriesConf);
    const replaced = new Set(added.map(({ prefix }) => prefix));
    entries = [...entries.filter(({ prefix }) => !replaced.has(prefix)), ...added];
  }
  return files.length > 0 ? new PrefixTable(entries) : undefined;
}

/** A file's name may tell nothing, as with standard input, so a manifest is also known by its `kind`. */
async function readFile(path: string): Promise<Found> {
  const text = await readAs(path, String);
  if (text.trim() === '') throw new InputError(`${displayName(path)}: it is empty. Give ${EXPECTED}`);
  if (!/\.(?:ya?ml|json)$/i.test(path) && !/^[ "{-]*kind"?:|"kind":/m.test(text)) {
    return new PrefixTable(await inFile(path, () => parseRegistriesConf(text)));
  }
  const { manifests, errors } = parseManifests(text, displayName(path));
  if (errors[0]) throw new InputError(describeRemark(errors[0]));
  return manifests;
}

async function readPath(path: string): Promise<Found> {
  try {
    if (path === STANDARD_INPUT || !(await stat(path)).isDirectory()) return await readFile(path);
    return (await readCertsFolder(path)) ?? (await readConfFolder(path)) ?? (await readState([path]));
  } catch (error) {
    throw codeOf(error) === undefined ? error : new InputError(`${path}: ${causeOf(error)}`);
  }
}

/** The mirrors in `paths`, followed by those of OpenShift's `objects`. Manifests in `paths` join those objects. */
export async function readMirrors(paths: readonly string[], objects: readonly MirrorObject[]): Promise<Mirrors> {
  const tables: MirrorTable[] = [];
  let allObjects = objects;
  for (const path of paths) {
    const found = await readPath(path);
    // CRI-O keeps its authorities in /etc/containers/certs.d.
    const certs =
      found instanceof PrefixTable &&
      existsSync(join(path, 'certs.d')) &&
      (await readCertsFolder(join(path, 'certs.d')));
    if (certs) tables.push(certs);
    if (!Array.isArray(found)) tables.push(found);
    else if (found.some(({ kind }) => isMirrorKind(kind))) allObjects = [...allObjects, ...found];
    else throw new InputError(`${displayName(path)}: it has no mirrors. Give ${EXPECTED}`);
  }
  return new Mirrors([...tables, tableOfMirrorSets(allObjects)]);
}
