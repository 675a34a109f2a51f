import { X509Certificate, createPrivateKey } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { InputError, causeOf } from '../text/errors.js';

const POLL_MS = 1000;

export interface KeyPair {
  readonly cert: string;
  readonly key: string;
  readonly expires: Date;
  /** The authorities that sign callers' certificates, if callers must have one. */
  readonly clientCa: string | undefined;
}

export interface KeyPairFiles {
  readonly certFile: string;
  readonly keyFile: string;
  readonly clientCaFile?: string | undefined;
}

async function readPem<T>(file: string, what: string, parse: (pem: string) => T): Promise<[string, T]> {
  const pem = await readFile(file, 'utf8').catch((error: unknown) => {
    throw new InputError(`${file}: ${causeOf(error)}`);
  });
  try {
    return [pem, parse(pem)];
  } catch {
    throw new InputError(`${file}: it is not ${what} in PEM form`);
  }
}

function readCertificate(file: string): Promise<[string, X509Certificate]> {
  return readPem(file, 'a certificate', (pem) => new X509Certificate(pem));
}

/** Reads and checks the files. Node.js itself would accept an empty or mismatched pair, and then fail every handshake. */
export async function readKeyPair({ certFile, keyFile, clientCaFile }: KeyPairFiles): Promise<KeyPair> {
  const [cert, certificate] = await readCertificate(certFile);
  const [key, privateKey] = await readPem(keyFile, 'an unencrypted private key', createPrivateKey);
  if (!certificate.checkPrivateKey(privateKey)) throw new InputError(`${keyFile}: the key does not match ${certFile}`);
  const expires = new Date(certificate.validTo);
  if (expires.getTime() < Date.now())
    throw new InputError(`${certFile}: the certificate expired on ${expires.toISOString()}`);
  const [clientCa] = clientCaFile === undefined ? [] : await readCertificate(clientCaFile);
  return { cert, key, expires, clientCa };
}

/**
 * Serves each new pair until the signal aborts. It polls, because the kubelet updates a mounted Secret by replacing a
 * symbolic link above the files, which a file watch misses.
 */
export async function followKeyPair(
  files: KeyPairFiles,
  first: KeyPair,
  serve: (pair: KeyPair) => void,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  let current = first;
  let reported: string | undefined;
  while (await sleep(POLL_MS, true, { signal }).catch(() => false)) {
    try {
      const next = await readKeyPair(files);
      if (next.cert !== current.cert || next.key !== current.key || next.clientCa !== current.clientCa) {
        serve(next);
        current = next;
        log.info({ expires: next.expires }, 'serving a new certificate');
      }
      reported = undefined;
    } catch (error) {
      if (causeOf(error) !== reported) log.error({ cause: causeOf(error) }, 'keeping the old certificate');
      reported = causeOf(error);
    }
  }
}
