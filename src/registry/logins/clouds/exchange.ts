// What the clouds' logins have in common: a pod's environment, and a few requests that carry secrets.
import { readFile } from 'node:fs/promises';
import { asName, asObject, parseJson, type JsonObject } from '../../../kube/json.js';
import { causeOf } from '../../../text/errors.js';

export interface CloudRequest {
  /** The service, as messages name it. */
  readonly service: string;
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  /** A body makes the request a POST. */
  readonly body?: string | URLSearchParams;
  /** The service runs on the pod's node, so no proxy can reach it. */
  readonly isLocal?: true;
}

/** What one exchange works with. */
export interface Exchange {
  /** The registry's host, with its port if it has one. */
  readonly host: string;
  readonly plainHttp: boolean;
  readonly env: NodeJS.ProcessEnv;
  /** Returns the body of a 200, and throws for any other answer. */
  readonly send: (request: CloudRequest) => Promise<string>;
}

export interface Grant {
  /** `user:password` in base64. */
  readonly basic: string;
  /** In milliseconds since the epoch. It is NaN if the cloud did not say. */
  readonly expiresAt: number;
}

export function basicAuth(user: string, password: string): string {
  return Buffer.from(`${user}:${password}`).toString('base64');
}

export function urlIn(variable: string, text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error(`${variable} is not an HTTP or HTTPS address`);
}

/** The kubelet rotates a projected token, so its file is read for each exchange. */
export async function readToken(variable: string, file: string): Promise<string> {
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read ${file}, which ${variable} names: ${causeOf(error)}`);
  });
  return text.trim();
}

export function objectIn(body: string): JsonObject {
  return asObject(parseJson(body));
}

/** A field that the service must send. The message leaves the answer out, since it may hold other secrets. */
export function field(service: string, answer: JsonObject, name: string): string {
  const value = asName(answer[name]);
  if (value === undefined) throw new Error(`${service} sent no ${name}`);
  return value;
}

/** The text of an XML element. Amazon's credentials and messages have no markup inside them. */
export function element(xml: string, name: string): string | undefined {
  return new RegExp(`<${name}>([^<]*)</${name}>`).exec(xml)?.[1];
}
