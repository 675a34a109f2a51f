// Self-signed certificates for development and tests. Run as a script, it writes one to certs/dev, which git ignores.
import { mkdirSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { generate } from 'selfsigned';

const DAY = 86_400_000;

/** The certificate is its own authority, so clients trust `cert` itself. Negative `days` make an expired certificate. */
export async function makeCertificate({ hosts = ['localhost', '127.0.0.1'], days = 30 } = {}) {
  const altNames = hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }));
  const { cert, private: key } = await generate([{ name: 'commonName', value: `runtimefit-${crypto.randomUUID()}` }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() + Math.min(-1, days - 1) * DAY),
    notAfterDate: new Date(Date.now() + days * DAY),
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'subjectAltName', altNames },
    ],
  });
  return { cert, key };
}

export async function writeCertificate(folder, options) {
  const pair = await makeCertificate(options);
  const files = { certFile: join(folder, 'tls.crt'), keyFile: join(folder, 'tls.key') };
  mkdirSync(folder, { recursive: true });
  writeFileSync(files.certFile, pair.cert);
  writeFileSync(files.keyFile, pair.key, { mode: 0o600 });
  return { ...pair, ...files };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await writeCertificate(fileURLToPath(new URL('dev', import.meta.url)));
}
