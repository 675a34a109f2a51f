// The configuration of the webhook that is installed in a cluster, so that a command gives the webhook's verdicts.
import { ApiError, hasStatus } from '../../cluster/api-error.js';
import type { ApiClient } from '../../cluster/client.js';
import { resourcePath } from '../../cluster/resources.js';
import { configOfText, loadConfig } from '../../config/load.js';
import { asList, asObject, asString, asText, at } from '../../kube/json.js';
import { isDnsLabel } from '../../kube/names.js';
import type { Remark } from '../../manifests/read.js';
import { defaultConfig, type Config } from '../../policy/config.js';
import { InputError } from '../../text/errors.js';
import { listed } from '../../text/quote.js';

const WEBHOOK_CONFIGURATIONS = resourcePath('validatingwebhookconfigurations', 'admissionregistration.k8s.io/v1');
const WEBHOOK_SUFFIX = '.validate.runtimefit.dev';
const KEY = 'config.yaml';

/**
 * The Services that the API server calls as runtimefit, each as `namespace/name`. Only administrators can write a
 * webhook configuration, whereas any tenant could give a ConfigMap our name or our labels.
 */
async function installedServices(client: ApiClient): Promise<string[]> {
  const services = new Set<string>();
  for await (const { items } of client.pages(WEBHOOK_CONFIGURATIONS)) {
    for (const webhook of items.flatMap(({ webhooks }) => asList(webhooks).map(asObject))) {
      const { namespace, name } = asObject(at(webhook, ['clientConfig', 'service']));
      const parts = [asText(namespace), asText(name)];
      if (asText(webhook.name).endsWith(WEBHOOK_SUFFIX) && parts.every(isDnsLabel)) services.add(parts.join('/'));
    }
  }
  return [...services];
}

/** The chart names its ConfigMap as it names its Service. An InputError says why there is no configuration to use. */
async function readInstalled(client: ApiClient): Promise<{ config: Config; source: string }> {
  const hiding = (what: string) => (error: unknown) => {
    if (hasStatus(error, 403)) throw new InputError(`RBAC hides ${what}`);
    throw error;
  };
  const services = await installedServices(client).catch(hiding('validatingwebhookconfigurations'));
  const [service, another] = services;
  if (service === undefined) throw new InputError('no installed webhook was found');
  if (another !== undefined) throw new InputError(`several webhooks are installed: ${listed(services)}`);
  const source = `the ConfigMap ${service}`;
  const [namespace, name = ''] = service.split('/');
  const configMap = await client.find(`${resourcePath('configmaps', 'v1', namespace)}/${name}`).catch(hiding(source));
  const text = asString(asObject(configMap?.data)[KEY]);
  if (text === undefined) throw new InputError(`${source} ${configMap ? `has no ${KEY}` : 'does not exist'}`);
  const config = await configOfText(text, KEY).catch((error: unknown) => {
    throw error instanceof InputError ? new InputError(`${source} does not parse: ${error.message}`) : error;
  });
  return { config, source };
}

/**
 * The configuration for a command on a live cluster: `--config`, or else the installed one, or else the defaults. Without
 * `--config`, one note says which it is.
 *
 * @param isGate The command decides whether a change may be merged, so an installed `mode: audit` must not soften it.
 */
export async function configFor(
  flags: { readonly config?: string | undefined },
  client: ApiClient,
  notes: Remark[],
  isGate = false,
): Promise<Config> {
  if (flags.config !== undefined) return loadConfig(flags.config);
  try {
    const { config, source } = await readInstalled(client);
    const isHardened = isGate && config.mode === 'audit';
    const except = isHardened ? ', but not its mode: audit' : '';
    notes.push({ message: `the installed configuration was used, from ${source}${except}` });
    // A cluster must not choose the hosts to which a user's own cloud credentials are sent.
    const images = { ...config.images, identities: undefined };
    return { ...config, images, mode: isHardened ? 'enforce' : config.mode };
  } catch (error) {
    const isUnreachable = error instanceof ApiError && (error.status === undefined || error.status === 401);
    if (!(error instanceof InputError) || isUnreachable) throw error;
    notes.push({ message: `the default configuration was used, because ${error.message}. --config gives another` });
    return defaultConfig;
  }
}
