// containerd's certs.d folder, which has a folder for each registry with a hosts.toml or certificates in it.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { FullReference } from '../../images/reference.js';
import { asList, asObject, asText, isObject, type JsonObject } from '../../kube/json.js';
import { InputError } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import type { Trust } from '../http/connections.js';
import { inFile, readAs, refuseUnknownKeys } from '../files.js';
import type { Choice, Endpoint, MirrorTable } from './mirrors.js';
import { apiHostOf } from '../repository.js';
import { flagAt, parseToml } from './toml.js';

const HOSTS_FILE = 'hosts.toml';
const HOST_KEYS = ['capabilities', 'ca', 'client', 'skip_verify', 'header', 'override_path', 'dial_timeout'];
const CAPABILITIES = ['pull', 'resolve', 'push', 'referrers'];

interface Host extends Trust {
  /** The URL of its API. It is undefined for the registry in the image's name. */
  readonly api: URL | undefined;
  readonly capabilities: readonly string[];
}

interface Hosts {
  readonly mirrors: readonly Host[];
  readonly server: Host;
}

function apiOf(written: unknown, overridesPath: boolean): URL {
  const text = asText(written);
  const url = URL.parse(text.includes('://') ? text : `https://${text}`);
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InputError(`${quote(written)} is not a URL. Write it as "https://host[:port]"`);
  }
  const path = url.pathname.replace(/\/$/, '');
  url.pathname = overridesPath || path.endsWith('/v2') ? path : `${path}/v2`;
  return url;
}

/** A path may be the node's own, so a file of that name beside hosts.toml also serves. */
async function authoritiesOf(ca: unknown, folder: string): Promise<string | undefined> {
  const files = (Array.isArray(ca) ? ca : [ca])
    .map(asText)
    .filter(Boolean)
    .flatMap((path) => [resolve(folder, path), join(folder, basename(path))].find((file) => existsSync(file)) ?? []);
  return (await Promise.all(files.map((file) => readAs(file, String)))).join('\n') || undefined;
}

async function hostOf(address: unknown, table: JsonObject, folder: string, where: string): Promise<Host> {
  const capabilities = asList(table.capabilities).map((capability) => asText(capability).toLowerCase());
  if (!Array.isArray(table.capabilities ?? []) || capabilities.some((name) => !CAPABILITIES.includes(name))) {
    throw new InputError(`${where}: capabilities must be a list of "pull", "resolve" and "push"`);
  }
  return {
    api: address === undefined ? undefined : apiOf(address, flagAt(table, 'override_path', where)),
    capabilities: capabilities.length > 0 ? capabilities : CAPABILITIES,
    skipVerify: flagAt(table, 'skip_verify', where),
    ca: await authoritiesOf(table.ca, folder),
  };
}

async function parseHosts(text: string, folder: string): Promise<Hosts> {
  const file = parseToml(text);
  refuseUnknownKeys(file, ['server', 'host', ...HOST_KEYS], 'a hosts.toml');
  const header = 'Write each header as [host."https://mirror.example.com"]';
  if (!isObject(file.host ?? {})) throw new InputError(`host is not a table. ${header}`);
  const mirrors = Object.entries(asObject(file.host)).map(async ([address, table]) => {
    const where = `[host.${quote(address)}]`;
    if (!isObject(table)) throw new InputError(`${where} is not a table. ${header}`);
    refuseUnknownKeys(table, HOST_KEYS, where);
    return hostOf(address, table, folder, where);
  });
  return {
    mirrors: await Promise.all(mirrors),
    server: await hostOf(file.server === '' ? undefined : file.server, file, folder, 'the server'),
  };
}

function endpointsAt({ api, capabilities, ...trust }: Host, image: FullReference): Endpoint[] {
  if (!capabilities.includes(image.digest === undefined ? 'resolve' : 'pull')) return [];
  const isMirror = api !== undefined && api.host !== apiHostOf(image.host) && api.host !== image.host;
  const at = isMirror ? { host: api.host, upstream: image.host } : {};
  // Many files say `server = "https://docker.io"`, although Docker Hub's API is on another host.
  return [{ ...image, ...trust, ...at, api: api?.host === 'docker.io' ? undefined : api?.href.replace(/\/$/, '') }];
}

/** What one registry's folder holds. */
interface Folder {
  readonly hosts?: Hosts;
  /** Without a hosts.toml, or with an empty one, the `*.crt` files are the registry's authorities, as for Docker. */
  readonly ca?: string | undefined;
}

class CertsTable implements MirrorTable {
  readonly hosts: readonly string[];

  constructor(private readonly folders: ReadonlyMap<string, Folder>) {
    this.hosts = [...folders.values()]
      .flatMap(({ hosts }) => (hosts ? [...hosts.mirrors, hosts.server] : []))
      .flatMap(({ api }) => api?.host ?? []);
  }

  choose(image: FullReference): Choice | undefined {
    const hosts = this.#folderOf(image.host)?.hosts;
    if (!hosts) return undefined;
    const mirrors = hosts.mirrors.flatMap((host) => endpointsAt(host, image));
    const [source] = endpointsAt(hosts.server, image);
    return { mirrors, source, skipsDigestMirror: image.digest === undefined && mirrors.length < hosts.mirrors.length };
  }

  authorityOf(host: string): string | undefined {
    return this.#folderOf(host)?.ca;
  }

  /** A registry's folder keeps `_default` from applying even if it is empty. */
  #folderOf(host: string): Folder | undefined {
    return [host.replace(/:(\d+)$/, '_$1_'), host, '_default'].map((name) => this.folders.get(name)).find(Boolean);
  }
}

async function readFolder(folder: string, files: readonly string[]): Promise<Folder> {
  const file = join(folder, HOSTS_FILE);
  const text = files.includes(HOSTS_FILE) ? await readAs(file, String) : '';
  if (text === '') return { ca: await authoritiesOf(files.filter(isAuthority), folder) };
  return { hosts: await inFile(file, () => parseHosts(text, folder)) };
}

function isAuthority(file: string): boolean {
  return file.endsWith('.crt');
}

/** Undefined if no folder in `root` has a hosts.toml or a certificate, so that it is not a certs.d folder. */
export async function readCertsFolder(root: string): Promise<MirrorTable | undefined> {
  const names = (await readdir(root)).filter((name) => !name.startsWith('.'));
  if (names.includes(HOSTS_FILE)) {
    throw new InputError(`${root}: it is one registry's folder. Give the certs.d folder that holds it instead`);
  }
  const contents = names
    .filter((name) => statSync(join(root, name), { throwIfNoEntry: false })?.isDirectory())
    .map((name) => ({ name, files: readdirSync(join(root, name)) }));
  // A folder of manifests may also have a certificate somewhere below it.
  const hasOtherSettings = [...names, ...contents.flatMap(({ files }) => files)].some((name) =>
    /\.(?:conf|ya?ml|json)$/i.test(name),
  );
  const isTelling = (file: string): boolean => file === HOSTS_FILE || (isAuthority(file) && !hasOtherSettings);
  if (!contents.some(({ files }) => files.some(isTelling))) return undefined;
  const folders = new Map<string, Folder>();
  for (const { name, files } of contents) folders.set(name, await readFolder(join(root, name), files));
  return new CertsTable(folders);
}
