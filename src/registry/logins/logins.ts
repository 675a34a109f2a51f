// Finds the logins for an image among those of cloud identities, Docker, Podman and pull secrets.
import { LRUCache } from 'lru-cache';
import { asLabels, asName, asObject, asText, type JsonObject } from '../../kube/json.js';
import { askHelper, basicOf, type Login } from './credential-helper.js';

export type { Login };

/** A helper's tokens expire, so a process that runs for long asks it again. */
const HELPER_ANSWER_MS = 5 * 60_000;
const HELPER_FAILURE_MS = 10_000;
/** Each login that is tried costs a request or two, and a tenant may write any number of keys in a Secret. */
const MOST_TRIED = 16;

/** Gives a host's login from somewhere other than a file, such as a cloud's workload identity. */
export interface LoginSource {
  find(host: string): Promise<Login | undefined>;
}

/** Gets one login, which may take a program or a request. It throws a RegistryError if that fails. */
export type LoginGetter = () => Promise<Login | undefined> | Login;

/** What a key of `auths` covers. */
interface Scope {
  /** It may hold `*`. */
  readonly host: string;
  /** A namespace or repository, or the empty string for the whole host. */
  readonly path: string;
  readonly isUrl: boolean;
}

function scopeOf(key: string): Scope {
  const [, scheme, host = '', path = ''] = /^(https?:\/\/)?([^/]*)\/?(.*)$/s.exec(key) ?? [];
  return {
    host: host.toLowerCase().replace(/^(?:index|registry-1)\.docker\.io$/, 'docker.io'),
    path: (scheme ? path.replace(/^v[12](?:\/|$)/, '') : path).replace(/\/$/, ''),
    isUrl: scheme !== undefined,
  };
}

/** As in the kubelet, `*` stands for part or all of one label of a host's name, and never for its port. */
function coversHost(pattern: string, host: string): boolean {
  const [globs, labels] = [pattern.split(/\.|(?=:)/), host.toLowerCase().split(/\.|(?=:)/)];
  return (
    globs.length === labels.length &&
    labels.every((label, index) => {
      const [start = '', end, more] = globs[index]?.split('*') ?? [];
      if (end === undefined || more !== undefined || label.startsWith(':')) return globs[index] === label;
      return label.startsWith(start) && label.slice(start.length).endsWith(end);
    })
  );
}

/** How closely a key names a repository, or undefined if it does not cover it. The closest key is tried first. */
function closeness({ host: pattern, path, isUrl }: Scope, host: string, repository: string): number | undefined {
  if (!coversHost(pattern, host)) return undefined;
  if (path === '' || `${repository}/`.startsWith(`${path}/`)) return path.length + (pattern.includes('*') ? 0 : 1000);
  // The kubelet takes a path as a plain prefix, so `team` also covers `teams/app`. Docker ignores the path of a URL.
  return repository.startsWith(path) ? -1 : isUrl ? -2 : undefined;
}

function storedLogins({ auths }: JsonObject, host: string, repository: string): Login[] {
  const ranked = Object.entries(asObject(auths)).flatMap(([key, entry]) => {
    const rank = closeness(scopeOf(key), host, repository);
    const { auth, username, password, identitytoken } = asObject(entry);
    // The `base64` command breaks long values into lines.
    const encoded = asText(auth).replace(/\s/g, '');
    const basic = /^[\w+/=-]+$/.test(encoded) ? encoded : basicOf(username, password);
    const login = { basic, identityToken: asName(identitytoken) };
    return rank !== undefined && (basic ?? login.identityToken) ? { login, rank } : [];
  });
  return ranked.sort((a, b) => b.rank - a.rank).map(({ login }) => login);
}

let made = 0;

export class Logins {
  /** Tokens are kept under this number, so that one set of logins never uses a token that another was given. */
  readonly id = made++;
  #asked: LRUCache<string, Promise<Login | undefined>> | undefined;

  /** Each configuration has the form of Docker's config.json. The `source` is tried before them. */
  constructor(
    private readonly configs: readonly JsonObject[] = [],
    private readonly source?: LoginSource,
  ) {}

  /** Every login that covers a repository, in the order in which to try them. No helper runs until its turn comes. */
  covering(host: string, repository: string): LoginGetter[] {
    const { source } = this;
    const getters = this.configs.flatMap((config): LoginGetter[] => {
      const own = [...asLabels(config.credHelpers)].find(([key]) => scopeOf(key).host === host)?.[1];
      const helper = own ?? asName(config.credsStore);
      const stored = storedLogins(config, host, repository).map((login) => () => login);
      return helper ? [() => this.#ask(helper, host), ...stored] : stored;
    });
    return [...(source ? [() => source.find(host)] : []), ...getters.slice(0, MOST_TRIED)];
  }

  #ask(helper: string, host: string): Promise<Login | undefined> {
    const asked = (this.#asked ??= new LRUCache({ max: 100, ttl: HELPER_ANSWER_MS }));
    const key = `${helper} ${host}`;
    const earlier = asked.get(key);
    if (earlier) return earlier;
    const answer = askHelper(helper, host);
    asked.set(key, answer);
    answer.catch(() => {
      asked.delete(key);
      asked.set(key, answer, { ttl: HELPER_FAILURE_MS });
    });
    return answer;
  }
}
