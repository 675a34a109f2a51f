// What the program does when its output cannot be written, or is not read.
import { execFileSync } from 'node:child_process';
import { closeSync, constants, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { writeCertificate } from '../../certs/make.js';
import { send } from '../support/http.js';
import { imageSet, review } from '../support/objects.js';
import { MAIN, freePort, run, start, tempFolder, until } from '../support/process.js';

/** Arguments for bash, whose script calls runtimefit as "$@". */
const bash = (script, ...args) => ['-c', script, 'bash', process.execPath, MAIN, ...args];

await t.test('a full device gives exit code 2', { skip: !existsSync('/dev/full') && 'needs /dev/full' }, async (t) => {
  for (const args of [['rules'], ['--version'], ['check', 'examples/rejected/handler.yaml']]) {
    t.match(await run('bash', bash('"$@" > /dev/full', ...args)), {
      code: 2,
      stderr: /^error: cannot write to standard output: .*no space left/m,
    });
  }
  t.equal((await run('bash', bash('"$@" 2> /dev/full', 'rules'))).code, 0, 'unless nothing is written to it');
});

await t.test('a file that takes only the start of the output gives exit code 2', async (t) => {
  const script = `trap '' XFSZ; ulimit -f 1; "$@" > ${join(tempFolder(), 'out')}`;
  t.match(await run('bash', bash(script, 'rules')), { code: 2, stderr: 'cannot write to standard output' });
});

await t.test('a reader that has left does not change the exit code', async (t) => {
  const closedPipe = 'exec 3> >(true); wait $!; "$@" >&3 2>&3';
  t.equal((await run('bash', bash(closedPipe, 'check', 'absent.yaml'))).code, 2);
  t.equal((await run('bash', bash(closedPipe, 'check', 'examples/accepted/web.yaml'))).code, 0);
});

await t.test('a server whose log nobody reads keeps answering, and stops when told to', async (t) => {
  const folder = tempFolder();
  const pipe = join(folder, 'log');
  execFileSync('mkfifo', [pipe]);
  const reader = openSync(pipe, constants.O_RDONLY | constants.O_NONBLOCK);
  t.teardown(() => closeSync(reader));
  const { cert, certFile, keyFile } = await writeCertificate(folder);
  const [port, opsPort] = [await freePort(), await freePort()];
  const flags = [`--tls-cert=${certFile}`, `--tls-key=${keyFile}`, `--port=${port}`, `--ops-port=${opsPort}`];
  const server = start('bash', bash(`exec "$@" > ${pipe}`, 'serve', ...flags, '--state=examples/cluster', '--drain=0'));
  const metrics = async () => (await send(`http://127.0.0.1:${opsPort}/metrics`)).text;
  await until('the server', metrics);

  const tagged = Array.from({ length: 10 }, (_, index) => `quay.io/a/b:${index}`);
  const body = review(imageSet('s'.repeat(250), tagged));
  for (let count = 0; count < 300; count++) await send(`https://127.0.0.1:${port}/mutate`, { body, ca: cert });
  t.match(await metrics(), /^runtimefit_log_lines_dropped_total [1-9]/m);
  t.equal((await server.stop('SIGTERM')).code, 0);
});
