// The certificate authorities to trust when the kubeconfig names none.
import { readFileSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { rootCertificates } from 'node:tls';

/** Where Debian, Red Hat and SUSE keep the system's authorities, and where Alpine and macOS do. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];

/** kubectl too passes over a file or folder of authorities that it cannot read. */
function orNothing(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

let authorities: string[] | undefined;

/** Those that kubectl trusts (the system's, SSL_CERT_FILE and SSL_CERT_DIR), and those that Node.js trusts. */
export function defaultAuthorities(): string[] {
  if (authorities) return authorities;
  const { SSL_CERT_FILE, SSL_CERT_DIR = '', NODE_EXTRA_CA_CERTS = '' } = process.env;
  const inFolders = SSL_CERT_DIR.split(delimiter).flatMap((folder) =>
    orNothing(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  const files = [...(SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES), ...inFolders, NODE_EXTRA_CA_CERTS];
  const read = files.flatMap((file) => orNothing(() => [readFileSync(file, 'utf8')]));
  return (authorities = [...new Set([...rootCertificates, ...read])]);
}
