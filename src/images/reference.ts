/**
 * The parts of `host/repository:tag@digest` as written. Any text can be split, and `grammarFault` says whether it is
 * valid.
 */
export interface Reference {
  readonly host: string | undefined;
  readonly repository: string;
  readonly tag: string | undefined;
  readonly digest: string | undefined;
}

/** A valid reference with Docker's defaults filled in. */
export interface FullReference extends Reference {
  readonly host: string;
}

// The grammar of distribution/reference, checked part by part so that no pattern can backtrack far.
const DOMAIN_COMPONENT = /^[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?$/;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;
const LONGEST_REPOSITORY = 255;

function cut(text: string, index: number): [string, string | undefined] {
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

export function splitReference(text: string): Reference {
  const [tagged, digest] = cut(text, text.indexOf('@'));
  const [name, tag] = cut(tagged, tagged.indexOf(':', tagged.lastIndexOf('/') + 1));
  const [head, rest] = cut(name, name.indexOf('/'));
  const isHost = rest !== undefined && (head === 'localhost' || /[.:A-Z]/.test(head));
  return isHost ? { host: head, repository: rest, tag, digest } : { host: undefined, repository: name, tag, digest };
}

export function isSha256(digest: string): boolean {
  return /^sha256:[a-f0-9]{64}$/.test(digest);
}

function isHost(host: string): boolean {
  const name = host.replace(/:\d+$/, '');
  return /^\[[\da-fA-F:]+\]$/.test(name) || name.split('.').every((component) => DOMAIN_COMPONENT.test(component));
}

/** Says why no runtime can parse the reference's name or tag, and how to fix it. It is undefined if both are valid. */
export function grammarFault({ host, repository, tag }: Reference): string | undefined {
  if (host !== undefined && /^[a-z][a-z-]*:$/.test(host)) return `starts with a URL scheme. Remove ${host}//`;
  if (host !== undefined && !isHost(host)) return 'has a malformed registry host. Write it as host[:port]';
  if (repository === '') return 'has no repository. Write it as host/repository';
  if (repository.length > LONGEST_REPOSITORY) {
    return `has a repository of over ${LONGEST_REPOSITORY} characters. Copy the image to a shorter one`;
  }
  const components = repository.split('/');
  if (components.includes('')) return 'has an empty path component. Remove the extra "/"';
  if (/[A-Z]/.test(repository)) return 'has capitals in its repository. Write it in lower case';
  if (!components.every((component) => PATH_COMPONENT.test(component))) {
    return 'has a malformed repository. Use a-z and 0-9, joined by ".", "_", "__" or "-"';
  }
  if (tag !== undefined && !TAG.test(tag))
    return 'has a malformed tag. Use up to 128 of A-Z, a-z, 0-9, "_", "." and "-"';
  return undefined;
}

/** Fills in Docker's defaults, so that `nginx` becomes `docker.io/library/nginx:latest`. */
export function expand({ host: written = 'docker.io', repository, tag, digest }: Reference): FullReference {
  const host = written === 'index.docker.io' ? 'docker.io' : written;
  const isOfficial = host === 'docker.io' && !repository.includes('/');
  return {
    host,
    repository: isOfficial ? `library/${repository}` : repository,
    tag: tag ?? (digest === undefined ? 'latest' : undefined),
    digest,
  };
}

export function formatName({ host, repository }: Reference): string {
  return host === undefined ? repository : `${host}/${repository}`;
}

/** The name with its digest or, if it has none, with its tag. A runtime ignores a tag beside a digest. */
export function formatImage(image: FullReference): string {
  return formatName(image) + (image.digest === undefined ? `:${image.tag ?? 'latest'}` : `@${image.digest}`);
}

/** Parses an image as a pod names it, or says why no runtime could pull it. */
export function parseImage(text: string): FullReference | { readonly fault: string } {
  const reference = splitReference(text);
  const badDigest = reference.digest !== undefined && !isSha256(reference.digest);
  const fault = badDigest
    ? 'has a malformed digest. Use sha256: and 64 lower-case hex digits'
    : grammarFault(reference);
  return fault === undefined ? expand(reference) : { fault };
}
