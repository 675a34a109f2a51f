// The configuration of the webhook that is installed in a cluster, so that a command gives the webhook's verdicts.
import { ApiError, hasStatus } from '../../cluster/api-error.js';
import type { ApiClient } from '../../cluster/client.js';
import { resourcePath } from '../../cluster/resources.js';
import { configOfText, loadConfig } from '../../config/load.js';
import { asList, asObject, asString, asText, type JsonObject } from '../../kube/json.js';
import { isDnsLabel } from '../../kube/names.js';
import type { Remark } from '../../manifests/read.js';
import { defaultConfig, type Config } from '../../policy/config.js';
import { InputError } from '../../text/errors.js';
import { listed } from '../../text/quote.js';

const CONFIGURATIONS = 'validatingwebhookconfigurations';
const WEBHOOK_SUFFIX = '.validate.runtimefit.dev';
const BY_URL = 'one at a URL';
const KEY = 'config.yaml';

export interface Installed {
  /** The installed configuration, or else the defaults. */
  readonly config: Config;
  /** The cluster's webhook configurations were read, and none is ours. */
  readonly lacksWebhook: boolean;
}

function hiding(what: string): (error: unknown) => never {
  return (error) => {
    throw hasStatus(error, 403) ? new InputError(`RBAC hides ${what}`) : error;
  };
}

/** Only administrators can write a webhook configuration, whereas any tenant could give a ConfigMap our labels. */
async function ourWebhooks(client: ApiClient): Promise<JsonObject[]> {
  const all: JsonObject[] = [];
  for await (const { items } of client.pages(resourcePath(CONFIGURATIONS, 'admissionregistration.k8s.io/v1'))) {
    all.push(...items.flatMap(({ webhooks }) => asList(webhooks).map(asObject)));
  }
  return all.filter(({ name }) => asText(name).endsWith(WEBHOOK_SUFFIX));
}

/** The `namespace/name` of the one Service that the webhooks call. An InputError says why there is none. */
function serviceOf(webhooks: readonly JsonObject[]): string {
  const targets = webhooks.map(({ clientConfig }) => {
    const { namespace, name } = asObject(asObject(clientConfig).service);
    const parts = [asText(namespace), asText(name)];
    return parts.every(isDnsLabel) ? parts.join('/') : BY_URL;
  });
  const [service, ...others] = new Set(targets);
  if (service === undefined) throw new InputError('no webhook is installed');
  if (others.length > 0) throw new InputError(`several webhooks are installed: ${listed([service, ...others])}`);
  if (service === BY_URL) throw new InputError('the installed webhook has no Service');
  return service;
}

/** The chart names its ConfigMap as it names its Service. An InputError says why it cannot be used. */
async function readConfigMap(client: ApiClient, service: string): Promise<Config> {
  const source = `the ConfigMap ${service}`;
  const [namespace, name = ''] = service.split('/');
  const configMap = await client.find(`${resourcePath('configmaps', 'v1', namespace)}/${name}`).catch(hiding(source));
  const text = asString(asObject(configMap?.data)[KEY]);
  if (text === undefined) throw new InputError(`${source} ${configMap ? `has no ${KEY}` : 'does not exist'}`);
  return configOfText(text, KEY).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${source} does not parse (${error.message})`) : error;
  });
}

/**
 * Looks for the installed configuration, and adds one note that says which configuration is used.
 *
 * @param isGate The command decides whether a change may be merged, so an installed `mode: audit` must not soften it.
 */
export async function findInstalled(client: ApiClient, notes: Remark[], isGate = false): Promise<Installed> {
  let lacksWebhook = false;
  try {
    const webhooks = await ourWebhooks(client).catch(hiding(CONFIGURATIONS));
    lacksWebhook = webhooks.length === 0;
    const service = serviceOf(webhooks);
    const config = await readConfigMap(client, service);
    const isHardened = isGate && config.mode === 'audit';
    const except = isHardened ? ', without its mode: audit' : '';
    notes.push({ message: `the installed configuration was used, from the ConfigMap ${service}${except}` });
    // A cluster must not choose the hosts to which a user's own cloud credentials are sent.
    const images = { ...config.images, identities: undefined };
    return { config: { ...config, images, mode: isHardened ? 'enforce' : config.mode }, lacksWebhook };
  } catch (error) {
    const isUnreachable = error instanceof ApiError && (error.status === undefined || error.status === 401);
    if (!(error instanceof InputError) || isUnreachable) throw error;
    notes.push({ message: `the default configuration was used, because ${error.message}. --config gives another` });
    return { config: defaultConfig, lacksWebhook };
  }
}

/** The configuration for a command that only needs a client: `--config`, or else what `findInstalled` finds. */
export async function configFor(
  flags: { readonly config?: string | undefined },
  client: ApiClient,
  notes: Remark[],
): Promise<Config> {
  return flags.config === undefined ? (await findInstalled(client, notes)).config : loadConfig(flags.config);
}
