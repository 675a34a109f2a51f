import {
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import t from 'tap';
import { ImageFiles } from '#dist/binaries/image-files.js';
import { LayerCache } from '#dist/binaries/layer-cache.js';
import { listLayer } from '#dist/binaries/layer.js';
import { findPrograms } from '#dist/binaries/search.js';
import { startFieldsOf, startOf } from '#dist/images/programs/start.js';
import { RegistryError } from '#dist/registry/http/transport.js';
import { tempFolder } from '../support/process.js';
import { FOLDER, data, elf, hardLink, layerOf, script, symlink } from '../support/programs.js';
import { SEED } from '../support/property.js';

const [ARM, AMD] = [elf('arm64'), elf('amd64')];
/** Like Debian, it has /bin as a link to /usr/bin. */
const BASE = {
  bin: symlink('usr/bin'),
  'var/run': symlink('/run'),
  'usr/bin/dash': ARM,
  'usr/bin/sh': symlink('dash'),
  'usr/bin/env': ARM,
  'usr/bin/tini': ARM,
  'usr/bin/qemu-x86_64': ARM,
};
const SH = '/usr/bin/dash arm64';
const TINI = '/usr/bin/tini arm64';
const mounts = (...paths) => paths.map((mountPath) => ({ name: 'v', mountPath }));

/** Gives each layer in small pieces, so that headers are split, and lists the layers that were fetched. */
function source() {
  const fetched = [];
  async function* open(layer) {
    fetched.push(layer);
    for (let start = 0; start < layer.size; start += 37) yield layer.bytes.subarray(start, start + 37);
  }
  return { fetched, open };
}

async function search({ layers, config = {}, container = {} }) {
  const { fetched, open } = source();
  const files = new LayerCache().filesOf(await Promise.all(layers.map(layerOf)), open);
  const { programs, obstacle } = await findPrograms(startOf(container), { config }, files);
  const found = programs.map(({ path, architecture, isAssumed }) => `${path} ${architecture}${isAssumed ? '?' : ''}`);
  return { found, unread: obstacle?.message, fetched: fetched.length };
}

const run = (...Entrypoint) => ({ Entrypoint });
const TWO = { a: ARM, b: AMD };
// prettier-ignore
const SEARCHES = [
  { name: 'the Entrypoint', layers: [TWO], config: { Entrypoint: ['/a'], Cmd: ['/b'] }, found: ['/a arm64'] },
  { name: 'the Cmd', layers: [TWO], config: { Cmd: ['/b'] }, found: ['/b amd64'] },
  { name: 'an Entrypoint that was cleared', layers: [TWO], config: { Entrypoint: [''], Cmd: ['/b'] }, found: ['/b amd64'] },
  { name: "the pod's command", layers: [TWO], config: run('/a'), container: { command: ['/b'] }, found: ['/b amd64'] },
  { name: "the pod's args in place of the Cmd", layers: [TWO], config: { Cmd: ['/a'] }, container: { args: ['/b'] }, found: ['/b amd64'] },
  { name: 'a command drops the Cmd too', layers: [BASE, TWO], config: { Cmd: ['/b'] }, container: { command: ['tini'] }, found: [TINI], unread: 'no argument of "tini" names a file in the image' },
  { name: 'no command at all', layers: [TWO], unread: 'neither the pod nor the image gives a command', fetched: 0 },
  { name: 'a variable in the command', layers: [TWO], container: { command: ['/$(X)'], env: [{ name: 'X', value: 'b' }] }, found: ['/b amd64'] },
  { name: 'a variable from the cluster', layers: [TWO], container: { command: ['/$(X)'], env: [{ name: 'X', valueFrom: {} }] }, unread: '"/$(X)" depends on a variable that is set in the cluster' },

  { name: 'the default PATH, in order', layers: [{ 'usr/local/bin/a': AMD }, { 'usr/bin/a': ARM }], config: run('a'), found: ['/usr/local/bin/a amd64'] },
  { name: "the image's last PATH", layers: [{ 'x/a': AMD, 'y/a': ARM }], config: { Cmd: ['a'], Env: ['PATH=/x', 'PATH=/y:/x'] }, found: ['/y/a arm64'] },
  { name: "the pod's PATH", layers: [{ 'x/a': AMD, 'y/a': ARM }], config: { Cmd: ['a'], Env: ['PATH=/y'] }, container: { env: [{ name: 'PATH', value: '/x:$(PATH)' }] }, found: ['/x/a amd64'] },
  { name: 'a PATH from the cluster', layers: [{ 'bin/a': AMD }], config: run('a'), container: { env: [{ name: 'PATH', valueFrom: {} }] }, unread: '"a" depends on a variable that is set in the cluster' },
  { name: 'the PATH skips folders and what is not executable', layers: [{ 'usr/local/bin/a': { ...AMD, mode: 0o644 }, 'usr/sbin/a': FOLDER, 'usr/bin/a': ARM }], config: run('a'), found: ['/usr/bin/a arm64'] },
  { name: 'a bare name is not in the working folder', layers: [TWO], config: run('a'), unread: 'the image has no "a" on its PATH' },
  { name: "the image's working folder", layers: [{ 'x/a': AMD }], config: { Cmd: ['./a'], WorkingDir: '/x' }, found: ['/x/a amd64'] },
  { name: "the pod's working folder", layers: [{ 'x/a': AMD, 'y/a': ARM }], config: { Cmd: ['./a'], WorkingDir: '/x' }, container: { workingDir: '/y/' }, found: ['/y/a arm64'] },

  { name: 'links to a folder and a file', layers: [BASE], config: run('/bin/sh'), found: [SH] },
  { name: '.. after a link', layers: [{ 'x/y/z': FOLDER, 'x/y/a': AMD, a: ARM, l: symlink('/x/y/z') }], config: run('/l/../a'), found: ['/x/y/a amd64'] },
  { name: 'a link out of the root', layers: [{ ...TWO, l: symlink('../../../b') }], config: run('/l'), found: ['/b amd64'] },
  { name: 'a link to a file in a higher layer', layers: [{ l: symlink('a'), a: AMD }, { a: ARM }], config: run('/l'), found: ['/a arm64'] },
  { name: 'a loop of links', layers: [{ a: symlink('b'), b: symlink('a') }], config: run('/a'), unread: 'the links at "/a" form a loop' },
  { name: 'a hard link keeps the file that a higher layer replaces', layers: [{ './a': AMD, './l': hardLink('./a') }, { a: ARM }], config: run('/l'), found: ['/l amd64'] },
  { name: 'a hard link to a lower layer', layers: [{ a: AMD }, { l: hardLink('a') }, { a: ARM }], config: run('/l'), found: ['/l amd64'] },
  { name: "a file written through the layer's own link", layers: [{ ...BASE, 'bin/a': AMD }], config: run('/usr/bin/a'), found: ['/usr/bin/a amd64'] },
  { name: 'the later of two entries', layers: [[['a', ARM], ['a', AMD]]], config: run('/a'), found: ['/a amd64'] },
  { name: 'a long name', layers: [{ ['é'.repeat(120)]: AMD }], config: run(`/${'é'.repeat(120)}`), found: [`/${'é'.repeat(120)} amd64`] },
  { name: 'a whiteout', layers: [{ 'usr/local/bin/a': AMD, 'usr/bin/a': ARM }, { 'usr/local/bin/.wh.a': data() }], config: run('a'), found: ['/usr/bin/a arm64'] },
  { name: 'an opaque folder', layers: [{ 'x/y/a': AMD }, { 'x/.wh..wh..opq': data(), 'x/y': FOLDER }], config: run('/x/y/a'), unread: 'the image has no "/x/y/a"', fetched: 1 },
  { name: 'a folder that was deleted and made again', layers: [{ 'x/a': AMD }, { '.wh.x': data() }, { x: FOLDER }], config: run('/x/a'), unread: 'the image has no "/x/a"' },
  { name: 'a folder that was a file in between', layers: [{ 'x/a': AMD }, { x: data() }, { x: FOLDER }], config: run('/x/a'), unread: 'the image has no "/x/a"' },

  { name: "a script's interpreter", layers: [BASE, { s: script('#! /bin/sh -e') }], config: run('/s'), found: [SH] },
  { name: 'an interpreter behind env', layers: [BASE, { s: script('#!/usr/bin/env -S A=b node -x'), 'usr/local/bin/node': AMD }], config: run('/s'), found: ['/usr/bin/env arm64', '/usr/local/bin/node amd64'] },
  { name: 'a script that Windows saved', layers: [BASE, { s: script('#!/bin/sh\r') }], config: run('/s'), unread: 'the image has no "/bin/sh\\r", which is the interpreter of "/s"' },
  { name: 'a script that interprets itself', layers: [{ s: script('#!/s') }], config: run('/s'), unread: 'the interpreters of "/s" form a loop' },
  { name: 'the program behind a script', layers: [BASE, { s: script('#!/bin/sh'), 'usr/bin/b': AMD, a: ARM }], config: { Entrypoint: ['/s'], Cmd: ['-v', 'start', 'b', '/a'] }, found: [SH, '/usr/bin/b amd64?'] },
  { name: 'data behind a script', layers: [BASE, { s: script('#!/bin/sh'), firmware: { ...AMD, mode: 0o644 }, b: AMD }], config: run('/s', '/firmware', '/b'), found: [SH] },
  { name: 'the program behind tini', layers: [BASE, TWO], config: run('tini', '-p', 'SIGTERM', '--', '/b', '/a'), found: [TINI, '/b amd64'] },
  { name: 'dumb-init, then a script', layers: [BASE, { ...TWO, 'dumb-init_1.2.5': ARM, init: symlink('dumb-init_1.2.5'), s: script('#!/bin/sh') }], config: run('/init', '/s', '/b'), found: ['/dumb-init_1.2.5 arm64', SH, '/b amd64?'] },
  { name: 'nothing behind an emulator', layers: [BASE, TWO], config: run('tini', '--', 'qemu-x86_64', '/b'), found: [TINI, '/usr/bin/qemu-x86_64 arm64'] },
  { name: 'nothing behind a shell', layers: [BASE, TWO], config: run('/bin/sh', '-c', '/b'), found: [SH] },
  { name: 'too many inits', layers: [BASE], config: run(...Array(17).fill('tini')), found: Array(16).fill(TINI), unread: 'it starts over 16 programs in turn' },
  { name: 'too many paths', layers: [BASE], config: { Cmd: ['a'], Env: [`PATH=${'/x:'.repeat(9000)}`] }, unread: 'its command has too many paths to follow' },

  { name: 'a program in a volume', layers: [{ 'x/a': AMD }], config: run('/x/a'), container: { volumeMounts: mounts('/x/') }, unread: '"/x/a" may be in the volume at "/x/"', fetched: 0 },
  { name: 'a volume beside the program', layers: [{ 'xy/a': AMD }], config: run('/xy/a'), container: { volumeMounts: mounts('/x', '/xy/data') }, found: ['/xy/a amd64'] },
  { name: 'a link into a volume', layers: [{ 'x/a': AMD, l: symlink('x/a') }], config: run('/l'), container: { volumeMounts: mounts('/x') }, unread: '"/l" may be in the volume at "/x"' },
  { name: 'a volume mounted through a link', layers: [BASE, { 'usr/bin/a': AMD }], config: run('a'), container: { volumeMounts: mounts('/bin/a') }, unread: '"a" may be in the volume at "/bin/a"' },
  { name: 'a volume earlier on the PATH', layers: [{ 'usr/bin/a': AMD }], config: run('a'), container: { volumeMounts: mounts('/usr/local/bin') }, unread: '"a" may be in the volume at "/usr/local/bin"' },
  { name: 'a volume behind tini', layers: [BASE], config: run('tini', '/x/a'), container: { volumeMounts: mounts('/x') }, found: [TINI], unread: '"/x/a" may be in the volume at "/x"' },
  { name: "a program in the top layer, with the service account's volume", layers: [BASE, { 'app/a': AMD }], config: run('/app/a'), container: { volumeMounts: mounts('/var/run/secrets/kubernetes.io/serviceaccount') }, found: ['/app/a amd64'], fetched: 1 },

  ...['386', 'arm', 'ppc64le', 'ppc64', 's390x', 'riscv64'].map((name) => ({ name, layers: [{ a: elf(name) }], config: run('/a'), found: [`/a ${name}`] })),
  ...Object.entries({ 'an unknown machine': elf('vax'), 'a cut header': data(AMD.content.subarray(0, 19)), 'an empty file': data(), 'a script without #!': script('echo') })
    .map(([name, a]) => ({ name, layers: [{ a }], config: run('/a'), unread: '"/a" is neither a script nor an ELF program for a known machine' })),
];

await t.test('the program that a container starts', async (t) => {
  for (const row of SEARCHES) {
    const { name, found = [], unread, fetched, container = {} } = row;
    const result = await search(row);
    t.strictSame(result, { found, unread, fetched: fetched ?? result.fetched }, name);
    t.strictSame(startOf(startFieldsOf(container)), startOf(container), `${name}: a pod's shape keeps enough`);
  }
});

await t.test('a layer that images share is read once, also if it is damaged', async (t) => {
  const whole = await layerOf(TWO);
  for (const shared of [whole, { ...whole, size: whole.size - 9, bytes: whole.bytes.subarray(0, -9) }]) {
    const [cache, { fetched, open }] = [new LayerCache(), source()];
    const find = async (name) => {
      const files = cache.filesOf([shared, await layerOf({ [name]: data() })], open);
      return findPrograms(startOf({ command: ['/a'] }), {}, files);
    };
    const results = [...(await Promise.all(['x', 'y'].map(find))), await find('z')];
    t.equal(fetched.filter((layer) => layer === shared).length, 1);
    for (const { programs, obstacle } of results) {
      t.match(programs[0]?.architecture ?? obstacle.message, shared === whole ? 'arm64' : 'is truncated or damaged');
    }
  }
});

await t.test('a layer that one repository does not serve is read from the next', async (t) => {
  const [layer, cache, { fetched, open }] = [await layerOf(TWO), new LayerCache(), source()];
  const refuse = () => Readable.from([Promise.reject(new RegistryError('refused'))]);
  const find = (from) => findPrograms(startOf({ command: ['/a'] }), {}, cache.filesOf([layer], from));
  const results = await Promise.all([refuse, open, open].map(find));
  const found = results.map(({ programs, obstacle }) => obstacle?.message ?? programs[0].architecture);
  t.strictSame([found, fetched.length], [['refused', 'arm64', 'arm64'], 1]);
});

await t.test('limits', async (t) => {
  const limits = { unpacked: 2 ** 20, entries: 10 };
  const many = (prefix, count) => Array.from({ length: count }, (_, index) => [prefix + index, data()]);
  const refusal = async (...layers) => {
    const { open } = source();
    const files = new ImageFiles(await Promise.all(layers.map(layerOf)), (one) => listLayer(one, open, limits), limits);
    return (await findPrograms(startOf({ command: ['/a'] }), {}, files)).obstacle?.message;
  };
  t.equal(await refusal([['a', ARM], ...many('x', 9)]), undefined);
  t.equal(await refusal([['a', ARM], ...many('x', 10)]), 'its top layers hold over 10 files, which is the limit');
  t.match(await refusal(TWO, many('x', 6), many('y', 6)), 'over 10 files', 'the layers count together');
  t.match(await refusal({ a: ARM, ['x/'.repeat(20)]: FOLDER }), 'over 10 files', 'implied folders count');
  t.match(await refusal({ a: ARM, ['x'.repeat(5000)]: data() }), 'a name in it is longer than Linux allows');

  const { bytes } = await layerOf({ huge: data(Buffer.alloc(2 ** 21)) });
  async function* onlyTheHeader() {
    yield bytes.subarray(0, 300);
    await new Promise((resolve) => t.teardown(resolve));
  }
  const listing = listLayer({ digest: 'sha256:1', size: bytes.length }, onlyTheHeader, limits);
  await t.rejects(listing, { message: /unpack to over 1.0 MiB/ }, 'a huge file is refused at its header');
});

await t.test('a path leads where it does once the layers are unpacked on a real file system', async (t) => {
  const names = fc
    .array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 })
    .map((parts) => parts.join('/'));
  const change = fc.record({ name: names, kind: fc.constantFrom('file', 'folder', 'link', 'delete'), target: names });
  const exists = (path) => lstatSync(path, { throwIfNoEntry: false });
  const top = realpathSync(tempFolder());
  let files = 0;
  for (const [index, changes] of fc
    .sample(fc.array(change, { minLength: 4, maxLength: 9 }), { seed: SEED, numRuns: 150 })
    .entries()) {
    const root = join(top, String(index));
    const layers = [];
    mkdirSync(root);
    for (const [depth, { name, kind, target }] of changes.entries()) {
      // As in an overlay, a layer's folders replace the files and links of their names.
      for (let end = 1; end < name.length; end += 2) {
        const folder = join(root, name.slice(0, end));
        if (!exists(folder)?.isDirectory()) rmSync(folder, { force: true });
        mkdirSync(folder, { recursive: true });
      }
      const path = join(root, name);
      if (kind !== 'folder' || !exists(path)?.isDirectory()) rmSync(path, { recursive: true, force: true });
      const content = `#!${depth}`;
      if (kind === 'file') writeFileSync(path, content);
      if (kind === 'folder') mkdirSync(path, { recursive: true });
      if (kind === 'link') symlinkSync(target.length > 1 ? join(root, target) : target, path);
      const entry = { file: data(content), folder: FOLDER, link: symlink(target.length > 1 ? `/${target}` : target) }[
        kind
      ];
      layers.push(await layerOf(entry ? { [name]: entry } : { [join(dirname(name), `.wh.${name.at(-1)}`)]: data() }));
    }
    const image = new LayerCache().filesOf(layers, source().open);
    for (const name of [...changes.map((one) => one.name), ...fc.sample(names, { seed: SEED + index, numRuns: 12 })]) {
      const real = existsSync(join(root, name)) ? realpathSync.native(join(root, name)) : undefined;
      const expected = real && [real.slice(root.length), exists(real).isFile() ? readFileSync(real, 'utf8') : 'folder'];
      const { path, entry } = await image.resolve(`/${name}`).catch(() => ({}));
      const found = entry && [path, entry.format ? `#!${entry.format.interpreter}` : entry.type];
      if (entry?.format) files++;
      if (String(found) !== String(expected)) t.strictSame(found, expected, JSON.stringify({ name, changes }));
    }
  }
  t.ok(files > 100, 'many of the paths led to files');
});
