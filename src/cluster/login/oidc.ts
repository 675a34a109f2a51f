// The `oidc` auth-provider: an ID token in the kubeconfig, which a refresh token renews.
import { readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { dump, load } from 'js-yaml';
import { asName, asObject, asText, at, parseJson, type JsonObject } from '../../kube/json.js';
import { replaceFile } from '../../manifests/replace-file.js';
import { causeOf } from '../../text/errors.js';
import { clip, quote } from '../../text/quote.js';
import { fieldsOf, readPem, type UserEntry } from '../kubeconfig.js';
import { Route } from '../../net/route.js';
import { renewingLogin, type Expiring, type Login } from './login.js';

/** A token is renewed this long before it expires, since the API server's clock may be ahead of ours. */
const EARLY_MS = 10_000;
const TIMEOUT_MS = 20_000;

const settingsOf = (fields: JsonObject): JsonObject => asObject(at(fields, ['auth-provider', 'config']));

/** A token that is absent or has no readable expiry counts as expired. */
function proofOf(token: string): Expiring {
  const { exp } = asObject(parseJson(Buffer.from(token.split('.')[1] ?? '', 'base64url').toString()));
  return { authorization: `Bearer ${token}`, expiresAt: Number(exp ?? 0) * 1000 - EARLY_MS };
}

interface Reply {
  readonly status: number;
  readonly body: JsonObject;
}

async function ask(url: string, ca: string | undefined, form?: Record<string, string>, auth?: string): Promise<Reply> {
  const route = await Route.to(new URL(url));
  const options = {
    method: form ? 'POST' : 'GET',
    auth,
    headers: { accept: 'application/json', ...(form && { 'content-type': 'application/x-www-form-urlencoded' }) },
    signal: AbortSignal.timeout(TIMEOUT_MS),
  };
  const response = await route.open(new URL(url), { ca }, options, form && new URLSearchParams(form).toString());
  return { status: response.statusCode ?? 0, body: asObject(parseJson(await text(response))) };
}

/** Trades the refresh token for new tokens, and returns them under the kubeconfig's names. */
async function refresh(user: UserEntry, settings: JsonObject): Promise<Record<string, string>> {
  const setting = (name: string): string => {
    const value = asText(settings[name]);
    if (!value) throw new Error(`the kubeconfig has no ${name}`);
    return value;
  };
  const form = { grant_type: 'refresh_token', refresh_token: setting('refresh-token') };
  const [issuer, id, secret] = [setting('idp-issuer-url'), setting('client-id'), asText(settings['client-secret'])];
  const authority = 'idp-certificate-authority';
  const ca = readPem(user, asName(settings[`${authority}-data`]), asName(settings[authority]));
  const discovery = await ask(`${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`, ca);
  const endpoint = asName(discovery.body.token_endpoint);
  if (!endpoint) throw new Error(`${issuer} answered ${discovery.status} and named no token endpoint`);
  // Some providers want the client in a header and others in the form, so kubectl tries both too.
  let reply = await ask(endpoint, ca, form, [id, secret].map(encodeURIComponent).join(':'));
  if (reply.status !== 200) {
    reply = await ask(endpoint, ca, { ...form, client_id: id, ...(secret && { client_secret: secret }) });
  }
  const { id_token: idToken, refresh_token: refreshToken, error, error_description: description } = reply.body;
  if (!asName(idToken)) {
    const reason = [error, description].map(asText).filter(Boolean).join(': ') || 'no ID token';
    throw new Error(`${issuer} answered ${reply.status} (${clip(reason)})`);
  }
  return { 'id-token': asText(idToken), 'refresh-token': asName(refreshToken) ?? form.refresh_token };
}

export function oidcLogin(user: UserEntry): Login {
  let token = asText(settingsOf(user.fields)['id-token']);
  const readFile = (): { content: JsonObject; settings: JsonObject } => {
    const content = asObject(load(readFileSync(user.file, 'utf8')));
    return { content, settings: settingsOf(fieldsOf(content, 'user', user.name)) };
  };
  const renew = async (): Promise<Expiring> => {
    // kubectl may have renewed the tokens since we read them.
    const { settings } = readFile();
    const stored = asText(settings['id-token']);
    if (stored !== token && proofOf(stored).expiresAt > Date.now()) return proofOf((token = stored));
    const tokens = await refresh(user, settings).catch((error: unknown) => {
      const subject = `the OIDC token of the user ${quote(user.name)}`;
      throw new Error(`${subject} has expired, and could not be renewed: ${causeOf(error)}. Log in again`);
    });
    // A provider may take each refresh token only once, so without the new one kubectl would be logged out.
    const latest = readFile();
    Object.assign(latest.settings, tokens);
    await replaceFile(user.file, dump(latest.content, { lineWidth: -1 }));
    return proofOf((token = asText(tokens['id-token'])));
  };
  return renewingLogin(renew, proofOf(token));
}
