// Finds the login for an image among those of Docker, Podman and pull secrets.
import { LRUCache } from 'lru-cache';
import { asLabels, asName, asObject, type JsonObject } from '../../kube/json.js';
import { askHelper, basicOf, type Login } from './credential-helper.js';

export type { Login };

/** A helper's tokens expire, so a process that runs for long asks it again. */
const HELPER_ANSWER_MS = 5 * 60_000;
const HELPER_FAILURE_MS = 10_000;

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

/** How closely a key names a repository, or undefined if it does not cover it. The closest key gives the login. */
function closeness({ host: pattern, path, isUrl }: Scope, host: string, repository: string): number | undefined {
  if (!coversHost(pattern, host)) return undefined;
  if (path === '' || `${repository}/`.startsWith(`${path}/`)) return path.length + (pattern.includes('*') ? 0 : 1000);
  // Docker ignores the path of a URL, so such a key serves the rest of its host if no other key does.
  return isUrl ? -1 : undefined;
}

function storedLogin({ auths }: JsonObject, host: string, repository: string): Login | undefined {
  let best: { login: Login; rank: number } | undefined;
  for (const [key, entry] of Object.entries(asObject(auths))) {
    const rank = closeness(scopeOf(key), host, repository);
    if (rank === undefined || (best && best.rank >= rank)) continue;
    const { auth, username, password, identitytoken } = asObject(entry);
    // The `base64` command breaks long values into lines.
    const login = {
      basic: asName(auth)?.replace(/\s/g, '') ?? basicOf(username, password),
      identityToken: asName(identitytoken),
    };
    if (login.basic ?? login.identityToken) best = { login, rank };
  }
  return best?.login;
}

let made = 0;

export class Logins {
  /** Tokens are kept under this number, so that one set of logins never uses a token that another was given. */
  readonly id = made++;
  #asked: LRUCache<string, Promise<Login | undefined>> | undefined;

  /** Each configuration has the form of Docker's config.json. The first that has a login for an image gives it. */
  constructor(private readonly configs: readonly JsonObject[] = []) {}

  /** A credential helper is run only when its host asks for a login. */
  async find(host: string, repository: string): Promise<Login | undefined> {
    for (const config of this.configs) {
      const own = [...asLabels(config.credHelpers)].find(([key]) => scopeOf(key).host === host)?.[1];
      const helper = own ?? asName(config.credsStore);
      const login = (helper ? await this.#ask(helper, host) : undefined) ?? storedLogin(config, host, repository);
      if (login) return login;
    }
    return undefined;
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
