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

type Pems = Omit<KeyPair, 'expires'>;

async function readPems({ certFile, keyFile, clientCaFile }: KeyPairFiles): Promise<Pems> {
  const read = (file: string): Promise<string> =>
    readFile(file, 'utf8').catch((error: unknown) => {
      throw new InputError(`${file}: ${causeOf(error)}`);
    });
  const [cert, key] = [await read(certFile), await read(keyFile)];
  return { cert, key, clientCa: clientCaFile === undefined ? undefined : await read(clientCaFile) };
}

function parsed<T>(file: string, what: string, parse: () => T): T {
  try {
    return parse();
  } catch {
    throw new InputError(`${file}: it is not ${what} in PEM form`);
  }
}

/** Node.js itself would accept an empty or mismatched pair, and then fail every handshake. */
function checked(pems: Pems, { certFile, keyFile, clientCaFile = '' }: KeyPairFiles): KeyPair {
  const { cert, key, clientCa } = pems;
  const certificate = parsed(certFile, 'a certificate', () => new X509Certificate(cert));
  const privateKey = parsed(keyFile, 'an unencrypted private key', () => createPrivateKey(key));
  if (!certificate.checkPrivateKey(privateKey)) throw new InputError(`${keyFile}: the key does not match ${certFile}`);
  const expires = new Date(certificate.validTo);
  if (expires.getTime() < Date.now())
    throw new InputError(`${certFile}: the certificate expired on ${expires.toISOString()}`);
  if (clientCa !== undefined) parsed(clientCaFile, 'a certificate', () => new X509Certificate(clientCa));
  return { ...pems, expires };
}

export async function readKeyPair(files: KeyPairFiles): Promise<KeyPair> {
  return checked(await readPems(files), files);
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
      const pems = await readPems(files);
      const isSame = pems.cert === current.cert && pems.key === current.key && pems.clientCa === current.clientCa;
      // Parsing a key is costly, so the same files are checked again only to report that they have expired.
      if (!isSame || current.expires.getTime() < Date.now()) {
        const next = checked(pems, files);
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
