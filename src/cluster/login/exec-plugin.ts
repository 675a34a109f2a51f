// A credential plugin: a program that the kubeconfig names, and that prints a token or a client certificate.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { asList, asName, asObject, asText, parseJson, type JsonObject } from '../../kube/json.js';
import { causeOf, codeOf } from '../../text/errors.js';
import { quote } from '../../text/quote.js';
import { pathFrom, readPem, type ClusterEntry, type UserEntry } from '../kubeconfig.js';
import { renewingLogin, type Expiring, type Login } from './login.js';

/** What a plugin with `provideClusterInfo` is told about the cluster. */
function clusterInfo(cluster: ClusterEntry): JsonObject {
  const ca = readPem(cluster, cluster.caData, cluster.caFile);
  const extensions = asList(cluster.fields.extensions).map(asObject);
  return {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
    'proxy-url': cluster.proxyUrl,
    config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}

/** The output may hold a secret, so no part of it goes into a message. */
function readCredential(output: string): Expiring | undefined {
  const status = asObject(asObject(parseJson(output)).status);
  const [token, cert, key] = [status.token, status.clientCertificateData, status.clientKeyData].map(asName);
  if (!token && !(cert && key)) return undefined;
  const expiresAt = Date.parse(asText(status.expirationTimestamp)) || Infinity;
  return { authorization: token && `Bearer ${token}`, cert, key, expiresAt };
}

async function runPlugin(user: UserEntry, cluster: ClusterEntry): Promise<Expiring> {
  const exec = asObject(user.exec);
  const command = asName(exec.command);
  if (!command) throw new Error(`the user ${quote(user.name)} has an exec section without a command`);
  const plugin = `the credential plugin ${quote(command)}`;
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    throw new Error(`${plugin} has interactiveMode: Always, and standard input is not a terminal. Run this in one`);
  }
  const info = {
    kind: 'ExecCredential',
    apiVersion: asName(exec.apiVersion) ?? 'client.authentication.k8s.io/v1beta1',
    spec: { cluster: exec.provideClusterInfo === true ? clusterInfo(cluster) : undefined, interactive },
  };
  const variables = asList(exec.env).map(asObject);
  const env = {
    ...process.env,
    ...Object.fromEntries(variables.map(({ name, value }) => [asText(name), asText(value)])),
    KUBERNETES_EXEC_INFO: JSON.stringify(info),
  };
  // A bare name is looked up in PATH. The plugin writes to our standard error, where the user sees its prompts.
  const program = basename(command) === command ? command : pathFrom(user, command);
  const child = spawn(program, asList(exec.args).map(asText), {
    env,
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
  });
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw new Error(`${plugin} could not be run: ${causeOf(error)}`);
    const hint = asText(exec.installHint).trim().replace(/\s+/g, ' ');
    throw new Error(`${plugin} was not found. ${hint || "Install it, or correct the user's exec.command"}`);
  });
  if (child.signalCode) throw new Error(`${plugin} was ended by ${child.signalCode}`);
  if (child.exitCode) throw new Error(`${plugin} failed with exit code ${child.exitCode}`);
  const credential = readCredential(output);
  if (!credential) throw new Error(`${plugin} printed no ExecCredential with a token, or with a certificate and key`);
  return credential;
}

export function execLogin(user: UserEntry, cluster: ClusterEntry): Login {
  return renewingLogin(() => runPlugin(user, cluster));
}
