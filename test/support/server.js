// `runtimefit serve` as a process of its own.
import { writeCertificate } from '../../certs/make.js';
import { send } from './http.js';
import { MAIN, start, tempFolder, until } from './process.js';

export async function startServer(args, { env, main = MAIN, ca } = {}) {
  const running = start(process.execPath, [main, ...args], { env });
  const logs = () =>
    running.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const logged = (pattern) => until(`a log line like ${pattern}`, () => logs().find(({ msg }) => pattern.test(msg)));
  await until('the server', () => running.code !== undefined || running.stdout.includes('"listening"')).catch(() =>
    running.stop(),
  );
  if (running.code !== undefined) throw new Error(`the server ended:\n${running.stderr}`);
  const { url, opsUrl } = await logged(/^listening$/);
  const ops = (path) => send(opsUrl + path, { agent: false });
  return Object.assign(running, {
    url,
    ca,
    logs,
    logged,
    ops,
    ready: () => until('readiness', async () => (await ops('/readyz')).status === 200),
    post: (route, body, options) => send(url + route, { body, ca, ...options }),
    /** The sum of the series whose line matches. */
    metric: async (pattern) =>
      (await ops('/metrics')).text
        .split('\n')
        .filter((line) => !line.startsWith('#') && pattern.test(line))
        .reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0),
  });
}

/** Starts the server on ports of the kernel's choice, with a certificate of its own. */
export async function serve(flags, options) {
  const { cert, certFile, keyFile } = await writeCertificate(tempFolder());
  const args = ['serve', '--port=0', '--ops-port=0', `--tls-cert=${certFile}`, `--tls-key=${keyFile}`, ...flags];
  return startServer(args, { ...options, ca: cert });
}
