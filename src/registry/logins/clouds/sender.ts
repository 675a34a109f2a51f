// Sends the requests of an exchange. It follows no redirect, so a secret goes only where it was addressed.
import { request as directRequest, type IncomingMessage, type RequestOptions } from 'node:http';
import { asList, asName, asObject } from '../../../kube/json.js';
import { causeOf } from '../../../text/errors.js';
import { clip, printable } from '../../../text/quote.js';
import { Connections } from '../../http/connections.js';
import { element, objectIn, type CloudRequest } from './exchange.js';

const LARGEST_ANSWER = 64 * 2 ** 10;
/** An error may quote the request that caused it. No word or resource name in a message is as long as a token. */
const TOKEN_LIKE = /[\w+/=.%-]{80,}/g;

/** The explanation in an error of any of the clouds' services. */
function explanationOf(body: string): string {
  const { error_description: description, message, Message, errors } = objectIn(body);
  const stated = asName(description ?? message ?? Message ?? asObject(asList(errors)[0]).message);
  const text = stated ?? element(body, 'Message') ?? (/^\s*[<{]/.test(body) ? '' : body);
  return printable(clip(causeOf(text).trim().replace(TOKEN_LIKE, '…'), 300));
}

async function bodyOf(response: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    if ((size += chunk.length) > LARGEST_ANSWER) throw new Error('it sent over 64 KiB, which is the limit');
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

export class Sender {
  readonly #connections: Connections;
  readonly #inFlight = new Set<AbortController>();

  constructor(
    ca: string | undefined,
    private readonly timeoutMs: number,
  ) {
    this.#connections = new Connections({ ca });
  }

  close(): void {
    for (const request of this.#inFlight) request.abort();
  }

  readonly send = async (request: CloudRequest): Promise<string> => {
    const where = `${request.service} at ${request.url.host}`;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.timeoutMs);
    this.#inFlight.add(deadline);
    const [status, body] = await this.#open(request, deadline.signal)
      .then(async (response) => [response.statusCode, await bodyOf(response)] as const)
      .catch((error: unknown) => {
        const cause = deadline.signal.aborted ? `no answer in ${this.timeoutMs / 1000} s` : causeOf(error);
        throw new Error(`cannot reach ${where}: ${cause}`);
      })
      .finally(() => {
        clearTimeout(timer);
        this.#inFlight.delete(deadline);
      });
    if (status === 200) return body;
    throw new Error([`${where} answered ${status ?? 0}`, explanationOf(body)].filter(Boolean).join(': '));
  };

  async #open({ url, headers, body, isLocal }: CloudRequest, signal: AbortSignal): Promise<IncomingMessage> {
    const type = body instanceof URLSearchParams && { 'content-type': 'application/x-www-form-urlencoded' };
    const options: RequestOptions = {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': 'runtimefit', ...type, ...headers },
      signal,
    };
    if (!isLocal || url.protocol !== 'http:') return this.#connections.open(url, {}, options, body?.toString());
    return new Promise((resolve, reject) => {
      directRequest(url, { ...options, agent: false }, resolve)
        .on('error', reject)
        .end();
    });
  }
}
