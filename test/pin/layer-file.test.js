import { gunzipSync } from 'node:zlib';
import t from 'tap';
import { readLayerFile } from '#dist/pin/layer-file.js';
import { InputError } from '#dist/text/errors.js';
import { layerOf } from '../support/payload.js';

const LIMITS = { file: 1024, unpacked: 2 ** 20 };
const asLayer = (bytes, more) => ({ digest: 'sha256:1', size: bytes.length, bytes, ...more });
const layer = async (files) => asLayer(await layerOf(files));

async function* open({ bytes, failure }) {
  for (let start = 0; start < bytes.length; start += 50) yield bytes.subarray(start, start + 50);
  if (failure) throw new InputError(failure);
}

const read = async (...layers) => (await readLayerFile('/a/b', layers, open, LIMITS))?.toString();
const [old, fresh] = [await layer({ 'a/b': 'old' }), await layer({ x: 'x', './a/b': 'new', y: 'y' })];

t.equal(await read(old, fresh), 'new', 'the top layer wins');
t.equal(await read(old, await layer({ 'a/c': '' })), 'old', 'a lower layer shows through');
t.equal(await read({ ...old, failure: 'opened' }, fresh), 'new', 'layers below the file are not downloaded');
t.equal(await read(asLayer(gunzipSync(old.bytes), { mediaType: 'application/vnd.oci.image.layer.v1.tar' })), 'old');
for (const name of ['a/.wh.b', '.wh.a', 'a/.wh..wh..opq']) {
  t.equal(await read(old, await layer({ [name]: '' })), undefined, `${name} deletes it`);
}
t.equal(await read(old, await layer({ 'a/.wh..wh..opq': '', 'a/b': 'new' })), 'new');

const half = await layer({ zeros: Buffer.alloc(2 ** 19) });
const padded = asLayer(Buffer.concat([old.bytes, Buffer.alloc(2 ** 17)]), { failure: 'a wrong digest' });
for (const [name, layers, message] of [
  ['a wrong digest, found after the file', [{ ...fresh, failure: 'a wrong digest' }], 'a wrong digest'],
  ['a wrong digest behind padding', [padded], /a wrong digest|truncated or damaged/],
  ['a truncated layer', [asLayer(fresh.bytes.subarray(0, -12))], 'sha256:1 is truncated or damaged'],
  ['bytes that are no archive', [asLayer(Buffer.from('<html>'))], 'truncated or damaged'],
  ['a large file', [await layer({ 'a/b': Buffer.alloc(1025) })], '/a/b is over 1.0 KiB'],
  ['layers that together unpack past the limit', [old, half, half], 'unpack to over 1.0 MiB'],
  ['a large layer, before it is opened', [{ ...old, size: 2 ** 21, failure: 'opened' }], 'unpack to over 1.0 MiB'],
  ['zstd', [{ ...old, mediaType: 'application/vnd.oci.image.layer.v1.tar+zstd' }], 'zstd'],
]) {
  const error = await read(...layers).catch((thrown) => thrown);
  t.type(error, InputError, name);
  t.match(error.message, message, `${name}: the message`);
}
