// Programs, ports and folders, all on this machine and all gone when the process ends.
import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
/** The entry point of the image. */
export const MAIN = join(ROOT, 'dist/cli/main.js');
/** The bundle that an installed `runtimefit` runs. Coverage is measured on the files that it is made from. */
export const COMMAND = process.env.NODE_V8_COVERAGE ? MAIN : join(ROOT, 'dist/bin/main.js');

const children = new Set();
const folders = [];
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
});

/** `files` maps relative paths to their content; anything but text or bytes is written as JSON. */
export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'runtimefit-'));
  folders.push(folder);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}

/** Writes one file in a folder of its own, and returns the file's path. */
export function tempFile(name, content) {
  return join(tempFolder({ [name]: content }), name);
}

const HOME = tempFolder();

/** Nothing that a test runs may find the user's cluster or logins, or inherit tap's settings. */
function environment(extra) {
  const foreign = /^(?:KUBE|HELM_|DOCKER_|REGISTRY_|XDG_|NODE_OPTIONS|_?TAP|FORCE_COLOR)/;
  const inherited = Object.entries(process.env).filter(([name]) => !foreign.test(name));
  return { ...Object.fromEntries(inherited), HOME, ...extra };
}

/** With `asGroup`, `stop` signals its children too, as Ctrl-C does. */
export function start(program, args, { env, input, cwd = ROOT, asGroup = false } = {}) {
  // Through `env`, a program that is missing ends with 127 and a message, as it does in a shell.
  const child = spawn('env', [program, ...args.map(String)], {
    cwd,
    env: environment(env),
    detached: asGroup,
  });
  children.add(child);
  const running = { pid: child.pid, stdout: '', stderr: '', code: undefined };
  for (const name of ['stdout', 'stderr'])
    child[name].setEncoding('utf8').on('data', (text) => (running[name] += text));
  child.stdin.on('error', () => {}).end(input);
  running.ended = once(child, 'close').then(([code, signal]) => {
    children.delete(child);
    running.code = code ?? signal;
    return running;
  });
  running.stop = (signal = 'SIGKILL') => {
    if (running.code === undefined && asGroup) process.kill(-child.pid, signal);
    else child.kill(signal);
    return running.ended;
  };
  return running;
}

export function run(program, args, options) {
  return start(program, args, options).ended;
}

/** Returns standard output, and throws unless the program succeeds. */
export async function must(program, args, options) {
  const { code, stdout, stderr } = await run(program, args, options);
  if (code !== 0) throw new Error(`${program} ${args.join(' ')} ended with ${code}:\n${stdout}${stderr}`);
  return stdout;
}

export function runtimefit(args, options) {
  return run(process.execPath, [COMMAND, ...args], options);
}

export async function listen(server, port = 0, host = '127.0.0.1') {
  await once(server.listen(port, host), 'listening');
  return server.address().port;
}

const PORTS_PER_BLOCK = 150;
/** The ports are below the range that the kernel gives to outgoing connections, so that none of those takes one. */
const FIRST_PORT = 15000 + (Number(process.env.TEST_PORT_BLOCK ?? randomInt(100)) % 100) * PORTS_PER_BLOCK;
let lastOffset = randomInt(PORTS_PER_BLOCK);

export async function freePort() {
  for (;;) {
    const port = FIRST_PORT + (++lastOffset % PORTS_PER_BLOCK);
    const server = createServer();
    if (await listen(server, port).catch(() => false)) return once(server.close(), 'close').then(() => port);
  }
}

/** Polls for a truthy value. The deadline only ends a wait that would never end; it measures nothing. */
export async function until(what, probe, seconds = 120) {
  const deadline = Date.now() + seconds * 1000;
  for (let cause; ; await sleep(50)) {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`, { cause });
  }
}

/** Runs `task` for each index below `count`, a few at a time. */
export async function inParallel(count, width, task) {
  const results = [];
  let next = 0;
  const worker = async () => {
    for (let index = next++; index < count; index = next++) results[index] = await task(index);
  };
  await Promise.all(Array.from({ length: width }, worker));
  return results;
}
