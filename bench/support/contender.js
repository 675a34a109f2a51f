import { writeCertificate } from '../../certs/make.js';
import { send } from '../../test/support/http.js';
import { freePort, start, tempFolder, until } from '../../test/support/process.js';
import { serve } from '../../test/support/server.js';
import { VALUES } from './samples.js';

/** The heap flags that the chart gives to its pods. */
export const CHART_ENV = { NODE_OPTIONS: VALUES.nodeOptions };

/** Starts `runtimefit serve` with the chart's heap flags. `main` is the entry point of another release. */
export async function serveAsChart(flags, main) {
  const server = await serve(flags, { env: CHART_ENV, main });
  return Object.assign(server, { tls: { ca: server.ca } });
}

/** Starts a script that serves HTTPS on PORT, with the certificate in SSL_CERT_PATH and SSL_KEY_PATH. */
export async function startContender(script, env) {
  const { cert, certFile, keyFile } = await writeCertificate(tempFolder());
  const port = await freePort();
  const running = start(process.execPath, [script], {
    env: { PORT: String(port), SSL_CERT_PATH: certFile, SSL_KEY_PATH: keyFile, ...env },
  });
  const url = `https://127.0.0.1:${port}`;
  await until(script, async () => {
    if (running.code !== undefined) throw new Error(running.stderr);
    return (await send(`${url}/healthz`, { ca: cert })).status === 200;
  });
  return Object.assign(running, { url, tls: { ca: cert } });
}
