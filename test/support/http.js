import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/** A body that is not text or bytes is sent as JSON. */
export async function send(url, { body, headers, ...options } = {}) {
  const payload = body === undefined || typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const settings = {
    method: body === undefined ? 'GET' : 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    ...options,
  };
  const response = await new Promise((resolve, reject) => {
    (url.startsWith('https') ? https : http).request(url, settings, resolve).on('error', reject).end(payload);
  });
  const content = await text(response);
  return {
    status: response.statusCode,
    headers: response.headers,
    text: content,
    get json() {
      return JSON.parse(content);
    },
  };
}
