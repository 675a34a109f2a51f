// Docker's credential helpers, which are programs that give the login for a host.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { asName, asObject, asText } from '../../kube/json.js';
import { causeOf, codeOf } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { RegistryError } from '../http/transport.js';

const HELPER_MS = 60_000;
/** The name under which Docker files Docker Hub. */
const HUB_SERVER = 'https://index.docker.io/v1/';

export interface Login {
  /** `user:password` in base64. */
  readonly basic?: string | undefined;
  /** An OAuth2 refresh token, as Azure's registries give. */
  readonly identityToken?: string | undefined;
  /** The one host, with its port, that it may be sent to. A token service elsewhere does not get it. */
  readonly onlyFor?: string;
}

export function basicOf(user: unknown, password: unknown): string | undefined {
  return asName(user) && Buffer.from(`${asText(user)}:${asText(password)}`).toString('base64');
}

export async function askHelper(helper: string, host: string): Promise<Login | undefined> {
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
