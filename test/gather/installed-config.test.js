import t from 'tap';
import { openCluster } from '#dist/gather/cluster/open.js';
import { FakeApi, answerStatus } from '../support/fake-api.js';
import { tempFile } from '../support/process.js';

const INSTALLED =
  'mode: audit\npods: {scope: all}\nimages: {registries: [r.example.com], identities: {example.azurecr.io: azure}}';
const webhook = (namespace, name = 'pods.validate.runtimefit.dev') => ({
  name,
  clientConfig: { service: { namespace, name: 'fit' } },
});

/** `webhooks` and `configMap` are what the API server holds, or the status with which it answers for them. */
async function open(t, { webhooks = [webhook('system')], configMap = { 'config.yaml': INSTALLED }, flags, isGate }) {
  const api = await FakeApi.start(t);
  const answer = (response, given, body) =>
    typeof given === 'number' ? answerStatus(response, given) : response.end(JSON.stringify(body));
  api.intercept = ({ path }, response) => {
    if (path.endsWith('/validatingwebhookconfigurations')) return answer(response, webhooks, { items: [{ webhooks }] });
    if (path === '/api/v1/namespaces/system/configmaps/fit') return answer(response, configMap, { data: configMap });
    return path.includes('configmaps') && answerStatus(response, 404);
  };
  const notes = [];
  const options = { notes, progress() {}, isLive: true, isGate };
  const state = await openCluster({ kubeconfig: api.kubeconfig, ...flags }, options);
  return { state, config: state.config, notes: notes.map(({ message }) => message), api };
}

await t.test('the installed configuration is used, but never its identities', async (t) => {
  const webhooks = [webhook('tenant', 'pods.example.com'), webhook('system'), webhook('system')];
  const { state, config, notes } = await open(t, { webhooks });
  t.strictSame([config.mode, config.pods.scope, config.images.identities], ['audit', 'all', undefined]);
  t.strictSame(config.images.registries.patterns, ['r.example.com']);
  t.strictSame(notes, ['the installed configuration was used, from the ConfigMap system/fit']);
  t.equal(state.lacksWebhook, false);
});

await t.test('a gate does not adopt mode: audit, unless --config has it', async (t) => {
  const { config, notes } = await open(t, { isGate: true });
  t.strictSame([config.mode, config.pods.scope], ['enforce', 'all']);
  t.match(notes, [/system\/fit, without its mode: audit$/]);
  const given = await open(t, { isGate: true, flags: { config: tempFile('config.yaml', 'mode: audit') } });
  t.strictSame([given.config.mode, given.config.pods.scope, given.notes], ['audit', 'class', []]);
  t.notOk(given.api.requests.some(({ path }) => /webhook|configmaps/.test(path)));
});

await t.test('otherwise the defaults are used, and one line says why', async (t) => {
  const rows = [
    { webhooks: [webhook('system', 'pods.example.com')], because: 'no webhook is installed', lacksWebhook: true },
    { webhooks: [webhook('system'), webhook('b')], because: 'several webhooks are installed: system/fit, b/fit' },
    {
      webhooks: [{ ...webhook(), clientConfig: { url: 'https://fit' } }],
      because: 'the installed webhook has no Service',
    },
    { webhooks: [webhook('../system')], because: 'the installed webhook has no Service' },
    { webhooks: 403, because: 'RBAC hides validatingwebhookconfigurations' },
    { webhooks: 500, because: 'the API server answered 500' },
    { configMap: 403, because: 'RBAC hides the ConfigMap system/fit' },
    { configMap: 404, because: 'the ConfigMap system/fit does not exist' },
    { configMap: {}, because: 'the ConfigMap system/fit has no config.yaml' },
    {
      configMap: { 'config.yaml': 'newer: 1' },
      because: 'the ConfigMap system/fit does not parse (config.yaml:1: newer',
    },
  ];
  for (const { because, lacksWebhook = false, ...cluster } of rows) {
    const { state, config, notes } = await open(t, cluster);
    t.strictSame(
      [config.mode, config.pods.scope, notes.length, state.lacksWebhook],
      ['enforce', 'class', 1, lacksWebhook],
    );
    t.match(notes[0], `the default configuration was used, because ${because}`);
  }
  await t.rejects(open(t, { webhooks: 401 }), { status: 401 });
});
