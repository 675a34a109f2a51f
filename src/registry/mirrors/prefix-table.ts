// Mirrors as CRI-O and Podman choose them: of the entries whose prefix an image's name has, only the longest applies.
import { formatImage, formatName, parseImage, splitReference, type FullReference } from '../../images/reference.js';
import { InputError } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import type { Choice, Endpoint, MirrorTable } from './mirrors.js';

/** What replaces an entry's prefix in an image's name. */
export interface Location {
  readonly location: string;
  /** Whether its certificate goes unverified, and plain HTTP is accepted. */
  readonly insecure?: boolean;
}

export interface Mirror extends Location {
  readonly serves: 'all' | 'digest-only' | 'tag-only';
}

export interface PrefixEntry {
  /** A host, a namespace, a repository or `*.domain`. */
  readonly prefix: string;
  readonly mirrors: readonly Mirror[];
  /** An empty location leaves the image's name as it is. */
  readonly source: Location;
  readonly isBlocked: boolean;
}

/** Checks a prefix or a location, and returns it without a final slash. `field` names it in the error. */
export function checkedScope(written: unknown, field: string, mayBeWildcard = false): string {
  const scope = typeof written === 'string' ? written.replace(/\/$/, '') : '';
  const fail = (fault: string): never => {
    throw new InputError(`${field}: ${quote(written)} ${fault}`);
  };
  if (written === undefined) throw new InputError(`${field} is missing. Write it as host[:port][/path]`);
  if (scope.includes('://')) fail('starts with a URL scheme. Write it as host[:port][/path]');
  if (mayBeWildcard && /^\*(?:\.[\w-]+)+$/.test(scope)) return scope;
  if (scope.includes('*')) fail('has a wildcard. Only a source or a prefix may have one, in the form *.example.com');
  const [host = ''] = scope.split('/');
  if (/^[a-z\d-]+$/.test(host) && host !== 'localhost')
    fail('has no registry host. Start it with one, such as docker.io');
  const isValid = scope !== '' && !('fault' in parseImage(scope.includes('/') ? scope : `${scope}/name`));
  return isValid ? scope : fail('is not a registry, a namespace or a repository. Write it as host[:port][/path]');
}

/** The rest of `name` after the prefix, or undefined if the prefix does not end at one of the name's separators. */
function restOf(name: string, prefix: string): string | undefined {
  const host = /^[^/:]*/.exec(name)?.[0] ?? '';
  if (prefix.startsWith('*.')) return host.endsWith(prefix.slice(1)) ? name.slice(host.length) : undefined;
  const rest = name.slice(prefix.length);
  return name.startsWith(prefix) && /^(?:$|[:/@])/.test(rest) ? rest : undefined;
}

export class PrefixTable implements MirrorTable {
  readonly hosts: readonly string[];
  readonly #entries: readonly PrefixEntry[];

  constructor(entries: readonly PrefixEntry[]) {
    this.#entries = entries.toSorted((a, b) => b.prefix.length - a.prefix.length);
    this.hosts = entries
      .flatMap(({ prefix, mirrors, source }): readonly Location[] =>
        source.location === prefix ? mirrors : [...mirrors, source],
      )
      .map(({ location }) => location.replace(/\/.*/, ''))
      .filter(Boolean);
  }

  choose(image: FullReference): Choice | undefined {
    const name = formatImage(image);
    const entry = this.#entryFor(formatName(image));
    if (!entry) return undefined;
    const endpointsAt = ({ location, insecure }: Location): Endpoint[] => {
      const moved = location === '' ? name : location + (restOf(name, entry.prefix) ?? '');
      const there = parseImage(moved);
      // A name without a host would be taken for one of Docker Hub's.
      if ('fault' in there || splitReference(moved).host === undefined) return [];
      return [{ ...there, skipVerify: insecure, mayBePlain: insecure }];
    };
    const unfit = image.digest === undefined ? 'digest-only' : 'tag-only';
    return {
      mirrors: entry.mirrors.filter(({ serves }) => serves !== unfit).flatMap(endpointsAt),
      source: endpointsAt(entry.source)[0],
      skipsDigestMirror: image.digest === undefined && entry.mirrors.some(({ serves }) => serves === unfit),
    };
  }

  /** As on a node, a block holds for whatever is under its prefix, even where that serves as a mirror. */
  blocks(endpoint: Endpoint): boolean {
    return this.#entryFor(formatName(endpoint))?.isBlocked === true;
  }

  #entryFor(name: string): PrefixEntry | undefined {
    return this.#entries.find(({ prefix }) => restOf(name, prefix) !== undefined);
  }
}
