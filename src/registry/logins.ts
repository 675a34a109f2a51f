// Registry logins, from Docker's config.json or a file of its format.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { asLabels, asName, asObject, asText, type JsonObject } from '../kube/json.js';
import { causeOf, codeOf } from '../text/errors.js';
import { quote } from '../text/quote.js';
import { RegistryError } from './transport.js';

const HELPER_MS = 60_000;
/** The name under which Docker files Docker Hub. */
const HUB_SERVER = 'https://index.docker.io/v1/';

export interface Login {
  /** `user:password` in base64. */
  readonly basic?: string | undefined;
  /** An OAuth2 refresh token, as Azure's registries give. */
  readonly identityToken?: string | undefined;
}

function basicOf(user: unknown, password: unknown): string | undefined {
  return asName(user) && Buffer.from(`${asText(user)}:${asText(password)}`).toString('base64');
}

/** Docker's keys may be URLs; podman's may go on to a namespace or a repository. */
function scopeOf(key: string): string {
  const scope = /^https?:\/\/([^/]*)/.exec(key)?.[1] ?? key.replace(/\/$/, '');
  return scope.replace(/^(?:index|registry-1)\.docker\.io\b/, 'docker.io');
}

async function askHelper(helper: string, host: string): Promise<Login | undefined> {
  const program = `docker-credential-${helper}`;
  if (!/^[\w.-]+$/.test(helper)) throw new RegistryError(`${quote(helper)} cannot name a credential helper`);
  const running = promisify(execFile)(program, ['get'], { timeout: HELPER_MS });
  running.child.stdin?.on('error', () => undefined).end(host === 'docker.io' ? HUB_SERVER : host);
  try {
    const { Username, Secret } = asObject(JSON.parse((await running).stdout));
    return Username === '<token>' ? { identityToken: asText(Secret) } : { basic: basicOf(Username, Secret) };
  } catch (error) {
    const { stdout, stderr } = asObject(error);
    const said = (asText(stdout) + asText(stderr)).trim();
    if (said.includes('credentials not found')) return undefined;
    // A syntax error would quote the secret.
    const cause = error instanceof SyntaxError ? 'its answer is not JSON' : causeOf(said || error);
    throw new RegistryError(`${program}, for ${host}: ${codeOf(error) === 'ENOENT' ? 'it is not on PATH' : cause}`);
  }
}

export class Logins {
  readonly #asked = new Map<string, Promise<Login | undefined>>();

  constructor(private readonly config: JsonObject) {}

  /** A helper is run once for a host, and only when that host asks for a login. */
  async find(host: string, repository: string): Promise<Login | undefined> {
    const own = [...asLabels(this.config.credHelpers)].find(([key]) => scopeOf(key) === host)?.[1];
    const helper = own ?? asName(this.config.credsStore);
    if (helper && !this.#asked.has(host)) this.#asked.set(host, askHelper(helper, host));
    return (await this.#asked.get(host)) ?? this.#stored(`${host}/${repository}/`);
  }

  #stored(name: string): Login | undefined {
    const logins = Object.entries(asObject(this.config.auths))
      .filter(([key]) => name.startsWith(`${scopeOf(key)}/`))
      .sort(([a], [b]) => scopeOf(b).length - scopeOf(a).length)
      .map(([, entry]): Login => {
        const { auth, username, password, identitytoken } = asObject(entry);
        return { basic: asName(auth) ?? basicOf(username, password), identityToken: asName(identitytoken) };
      });
    return logins.find(({ basic, identityToken }) => basic ?? identityToken);
  }
}
