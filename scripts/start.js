// Serves the example cluster on loopback. Arguments go to `runtimefit serve`, as in `npm start -- --port 9443`.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { writeCertificate } from '../certs/make.js';

const { certFile, keyFile } = await writeCertificate('certs/dev');
const flags = ['--tls-cert', certFile, '--tls-key', keyFile, '--state', 'examples/cluster', '--drain', '0'];
const server = spawn(process.execPath, ['dist/cli/main.js', 'serve', ...flags, ...process.argv.slice(2)], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => server.kill(signal));
server.on('close', (code) => (process.exitCode = code ?? 1));

for await (const line of createInterface(server.stdout)) {
  console.log(line);
  if (!line.includes('"msg":"listening"')) continue;
  console.log(`
Try it from another terminal, in this folder:
  curl -s --cacert ${certFile} -H 'content-type: application/json' -d @examples/review.json ${JSON.parse(line).url}/mutate
`);
}
