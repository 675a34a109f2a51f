// Finds and merges kubeconfig files, and picks the cluster and the user of one context.
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The library's index takes half a second and 60 MiB to load. This module of it loads nothing else.
import { newClusters, newContexts, newUsers } from '@kubernetes/client-node/dist/config_types.js';
import type { Cluster, User } from '@kubernetes/client-node';
import { load } from 'js-yaml';
import { asList, asName, asObject, isObject, type JsonObject } from '../kube/json.js';
import { InputError, causeOf, codeOf } from '../text/errors.js';
import { listed, printable, quote } from '../text/quote.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const SKIP_INVALID = { onInvalidEntry: 'filter' } as const;

export interface ClusterOptions {
  readonly kubeconfig?: string | undefined;
  readonly context?: string | undefined;
}

/** Where an entry of a kubeconfig comes from. */
export interface Origin {
  /** The kubeconfig file. The entry's relative paths start in this file's folder. */
  readonly file: string;
  /** The entry's fields as they are written, for those that the library does not read. */
  readonly fields: JsonObject;
}

export type ClusterEntry = Cluster & Origin;
export type UserEntry = User & Origin;

export interface Selection {
  /** The files that were read, for messages. */
  readonly source: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  readonly namespace: string | undefined;
}

interface Kubeconfig {
  readonly file: string;
  readonly content: JsonObject;
}

export function pathFrom({ file }: Origin, path: string): string {
  return resolve(dirname(file), path);
}

/** Reads a certificate or a key, which an entry gives either in base64 or as a path. */
export function readPem(origin: Origin, data: string | undefined, path: string | undefined): string | undefined {
  if (data) return Buffer.from(data, 'base64').toString();
  return path ? readFileSync(pathFrom(origin, path), 'utf8') : undefined;
}

export function fieldsOf(content: JsonObject, section: 'cluster' | 'user', name: string): JsonObject {
  const entries = asList(content[`${section}s`]).map(asObject);
  return asObject(entries.find((entry) => entry.name === name)?.[section]);
}

/** An error that names the kubeconfig, and the other file if the fault is in one that the kubeconfig points to. */
export function kubeconfigError(source: string, error: unknown): InputError {
  const path = codeOf(error) && asName(asObject(error).path);
  return new InputError(printable(`${source}: ${path && path !== source ? `${path}: ` : ''}${causeOf(error)}`));
}

function readKubeconfig(file: string): Kubeconfig {
  try {
    const content = load(readFileSync(file, 'utf8')) ?? {};
    if (!isObject(content)) throw new Error('it is not a kubeconfig');
    return { file, content };
  } catch (error) {
    throw kubeconfigError(file, error);
  }
}

/** The pod's service account, written as a kubeconfig. */
function inClusterConfig(host: string): Kubeconfig {
  const port = process.env.KUBERNETES_SERVICE_PORT ?? '443';
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const file = join(SERVICE_ACCOUNT, 'namespace');
  const namespace = existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  const name = 'in-cluster';
  const content = {
    clusters: [{ name, cluster: { server, 'certificate-authority': 'ca.crt' } }],
    users: [{ name, user: { tokenFile: 'token' } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  };
  return { file, content };
}

/** As in kubectl, the first file that has an entry of this name decides. */
function findEntry<T extends { name: string }>(
  configs: readonly Kubeconfig[],
  section: 'cluster' | 'user',
  parse: (entries: unknown, options: typeof SKIP_INVALID) => T[],
  name: string,
): (T & Origin) | undefined {
  for (const { file, content } of configs) {
    const entry = parse(content[`${section}s`], SKIP_INVALID).find((each) => each.name === name);
    if (entry) return { ...entry, file, fields: fieldsOf(content, section, name) };
  }
  return undefined;
}

function select(source: string, configs: readonly Kubeconfig[], given: string | undefined): Selection {
  const fail = (message: string): InputError => kubeconfigError(source, message);
  const wanted = asName(given) ?? configs.map(({ content }) => asName(content['current-context'])).find(Boolean);
  const contexts = configs.flatMap(({ content }) => newContexts(content.contexts, SKIP_INVALID));
  const context = contexts.find(({ name }) => name === wanted);
  if (!context) {
    const names = contexts.map(({ name }) => name);
    const missing = wanted ? `no context ${quote(wanted)}` : 'no current-context';
    throw fail(`it has ${missing}${names.length > 0 ? `. Give --context one of ${listed(names, 8)}` : ''}`);
  }
  const cluster = findEntry(configs, 'cluster', newClusters, context.cluster);
  if (!cluster) throw fail(`it has no server for the cluster ${quote(context.cluster)}`);
  if (!/^https?:/.test(cluster.server) || !URL.canParse(cluster.server)) {
    throw fail(`the server ${quote(cluster.server)} is not a URL. Write it as https://host:port`);
  }
  const anonymous = { name: '', file: cluster.file, fields: {} };
  const user = findEntry(configs, 'user', newUsers, context.user) ?? anonymous;
  return { source, cluster, user, namespace: context.namespace };
}

/** Looks where kubectl does: the flag, KUBECONFIG, ~/.kube/config, then the pod's service account. */
export function selectContext({ kubeconfig, context }: ClusterOptions): Selection {
  const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
  const usual = KUBECONFIG ? KUBECONFIG.split(delimiter) : [join(homedir(), '.kube', 'config')];
  const files = kubeconfig === undefined ? usual.filter((file) => existsSync(file)) : [kubeconfig];
  if (files.length > 0) return select(files.join(delimiter), files.map(readKubeconfig), context);
  if (!KUBERNETES_SERVICE_HOST) {
    throw new InputError(printable(`no kubeconfig at ${usual.join(', ')}. Give --kubeconfig, or set KUBECONFIG`));
  }
  return select("the pod's service account", [inClusterConfig(KUBERNETES_SERVICE_HOST)], context);
}
