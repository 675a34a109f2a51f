// registries.conf, in which CRI-O, Podman and skopeo find their mirrors.
import { asList, asObject, at, type JsonObject } from '../../kube/json.js';
import { InputError } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { refuseUnknownKeys } from '../files.js';
import { checkedScope, type Mirror, type PrefixEntry } from './prefix-table.js';
import { flagAt, parseToml, tablesAt } from './toml.js';

const FILE_KEYS = [
  'registry',
  'registries',
  'unqualified-search-registries',
  'credential-helpers',
  'short-name-mode',
  'aliases',
  'additional-layer-store-auth-helper',
];
const REGISTRY_KEYS = ['prefix', 'location', 'insecure', 'blocked', 'mirror', 'mirror-by-digest-only'];
const MIRROR_KEYS = ['location', 'insecure', 'pull-from-mirror'];

function mirrorOf(table: JsonObject, isDigestOnly: boolean, where: string): Mirror {
  refuseUnknownKeys(table, MIRROR_KEYS, where);
  const written = table['pull-from-mirror'] === '' ? undefined : table['pull-from-mirror'];
  if (isDigestOnly && written !== undefined) {
    throw new InputError(
      `${where} has pull-from-mirror, and its registry has mirror-by-digest-only. Remove one of them`,
    );
  }
  const serves = written ?? (isDigestOnly ? 'digest-only' : 'all');
  if (serves !== 'all' && serves !== 'digest-only' && serves !== 'tag-only') {
    throw new InputError(`${where}: pull-from-mirror is ${quote(serves)}. Write "all", "digest-only" or "tag-only"`);
  }
  const location = checkedScope(table.location, `${where}: location`);
  return { location, insecure: flagAt(table, 'insecure', where), serves };
}

function entryOf(table: JsonObject, index: number): PrefixEntry {
  const where = `[[registry]] number ${index + 1}`;
  refuseUnknownKeys(table, REGISTRY_KEYS, where);
  const written = table.prefix === '' ? undefined : table.prefix;
  const prefix = written === undefined ? undefined : checkedScope(written, `${where}: prefix`, true);
  const keepsName = prefix?.startsWith('*.') === true && (table.location ?? '') === '';
  const location = keepsName ? '' : checkedScope(table.location, `${where}: location`);
  const isDigestOnly = flagAt(table, 'mirror-by-digest-only', where);
  return {
    prefix: prefix ?? location,
    source: { location, insecure: flagAt(table, 'insecure', where) },
    isBlocked: flagAt(table, 'blocked', where),
    mirrors: tablesAt(table.mirror, 'registry.mirror').map((mirror, place) =>
      mirrorOf(mirror, isDigestOnly, `mirror ${place + 1} of ${where}`),
    ),
  };
}

/** The first version of the format has no mirrors, only lists of blocked and insecure registries. */
function entriesOfVersion1(lists: JsonObject): PrefixEntry[] {
  const listed = (name: string): string[] =>
    asList(at(lists, [name, 'registries'])).map((scope) => checkedScope(scope, `[registries.${name}]`));
  const [blocked, insecure] = [listed('block'), listed('insecure')];
  return [...new Set([...blocked, ...insecure])].map((prefix) => ({
    prefix,
    source: { location: prefix, insecure: insecure.includes(prefix) },
    isBlocked: blocked.includes(prefix),
    mirrors: [],
  }));
}

export function parseRegistriesConf(text: string): PrefixEntry[] {
  const file = parseToml(text);
  if (file.host !== undefined || file.server !== undefined) {
    throw new InputError("it is one of containerd's hosts.toml files. Give the whole certs.d folder instead");
  }
  refuseUnknownKeys(file, FILE_KEYS, 'a registries.conf');
  return [...tablesAt(file.registry, 'registry').map(entryOf), ...entriesOfVersion1(asObject(file.registries))];
}
