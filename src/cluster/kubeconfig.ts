import { existsSync, readFileSync } from 'node:fs';
import type { RequestOptions } from 'node:https';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { KubeConfig } from '@kubernetes/client-node';
import { load } from 'js-yaml';
import { asList, asName, asObject, asText, isObject } from '../kube/json.js';
import { InputError, causeOf, codeOf } from '../text/errors.js';
import { listed, printable, quote } from '../text/quote.js';

export interface ClusterOptions {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

export interface Credentials {
  readonly server: string;
  /** The context's, if it has one. */
  readonly namespace: string | undefined;
  readonly isProxied: boolean;
  /** For one request, since tokens and certificates rotate. */
  requestOptions(): Promise<RequestOptions>;
}

/** Adds a file's entries to `merged`. As in kubectl, the first file to give a name keeps it. */
function mergeFile(merged: KubeConfig, file: string, tokenFiles: Map<string, string>): void {
  const content = load(readFileSync(file, 'utf8')) ?? {};
  if (!isObject(content)) throw new Error('it is not a kubeconfig');
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify(content), { onInvalidEntry: 'filter' });
  config.makePathsAbsolute(dirname(file));
  // The library does not read `tokenFile`.
  for (const { name, user } of asList(content.users).map(asObject)) {
    const tokenFile = asName(asObject(user).tokenFile);
    if (tokenFile && !merged.getUser(asText(name))) tokenFiles.set(asText(name), resolve(dirname(file), tokenFile));
  }
  // The library speaks plain HTTP, as to `kubectl proxy`, only with this flag.
  const clusters = config.clusters.map((cluster) =>
    cluster.server.startsWith('http:') ? { ...cluster, skipTLSVerify: true } : cluster,
  );
  merged.loadFromOptions({
    clusters: [...merged.clusters, ...clusters],
    users: [...merged.users, ...config.users],
    contexts: [...merged.contexts, ...config.contexts],
    currentContext: merged.currentContext || config.currentContext,
  });
}

function kubeconfigFiles(given: string | undefined): string[] {
  if (given !== undefined) return [given];
  const usual = process.env.KUBECONFIG ? process.env.KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = usual.filter((file) => existsSync(file));
  if (files.length > 0 || process.env.KUBERNETES_SERVICE_HOST) return files;
  throw new InputError(printable(`no kubeconfig at ${usual.join(', ')}. Give --kubeconfig, or set KUBECONFIG`));
}

function refusal(source: string, error: unknown): InputError {
  const path = codeOf(error) && asName(asObject(error).path);
  return new InputError(printable(`${source}: ${path && path !== source ? `${path}: ` : ''}${causeOf(error)}`));
}

/** Looks where kubectl does: the flag, KUBECONFIG, ~/.kube/config, then the pod's service account. */
export async function loadCredentials({ kubeconfig, context }: ClusterOptions): Promise<Credentials> {
  const files = kubeconfigFiles(kubeconfig);
  const config = new KubeConfig();
  const tokenFiles = new Map<string, string>();
  if (files.length === 0) config.loadFromCluster();
  for (const file of files) {
    try {
      mergeFile(config, file, tokenFiles);
    } catch (error) {
      throw refusal(file, error);
    }
  }
  if (context !== undefined) config.setCurrentContext(context);
  try {
    const current = config.getContextObject(config.currentContext);
    if (!current) {
      const names = config.contexts.map(({ name }) => name);
      const missing = config.currentContext ? `no context ${quote(config.currentContext)}` : 'no current-context';
      throw new Error(`it has ${missing}${names.length > 0 ? `. Give --context one of ${listed(names, 8)}` : ''}`);
    }
    const cluster = config.getCurrentCluster();
    if (!cluster) throw new Error(`it has no server for the cluster ${quote(current.cluster)}`);
    if (!/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
      throw new Error(`the server ${quote(cluster.server)} is not a URL. Write it as https://host:port`);
    }
    const tokenFile = tokenFiles.get(current.user);
    const requestOptions = async (): Promise<RequestOptions> => {
      const headers = tokenFile ? { Authorization: `Bearer ${readFileSync(tokenFile, 'utf8').trim()}` } : {};
      const options: RequestOptions = { headers };
      await config.applyToHTTPSOptions(options);
      return options;
    };
    const { cert, key } = await requestOptions();
    createSecureContext({ cert, key });
    return {
      server: cluster.server.replace(/\/$/, ''),
      namespace: current.namespace,
      isProxied: !!cluster.proxyUrl,
      requestOptions,
    };
  } catch (error) {
    throw refusal(files.join(delimiter) || "the pod's service account", error);
  }
}
