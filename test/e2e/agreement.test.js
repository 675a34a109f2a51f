// The commands against the verdicts of the API server with the webhook.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { load, loadAll } from 'js-yaml';
import t from 'tap';
import { ControlPlane } from '../support/control-plane.js';
import { patched, withClass } from '../support/judge.js';
import { CORPUS, needs } from '../support/needs.js';
import { imageSet, inNamespace, list, namespace, pod, workload } from '../support/objects.js';
import { addOpenShiftCrds } from '../support/openshift.js';
import { ROOT, inParallel, run, runtimefit, tempFolder, until } from '../support/process.js';
import { references } from '../support/references.js';
import { LINUX, Registry, windows } from '../support/registry.js';
import { Release } from '../support/release.js';
import { RULE_EXAMPLES } from '../support/rule-examples.js';
import { SEED } from '../support/property.js';

/** These rules foretell that the API server refuses an object, which no webhook then sees. */
const REFUSED_FIRST = ['class-missing', 'pod-class-conflict', 'api-removed'];
/** These rules read an object's status, or a kind that the webhook is not sent, so only the commands run them. */
const COMMANDS_ONLY = ['placement-stale', 'pod-failing', 'set-failed', 'workload-unread'];

await t.test('with the webhook installed', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  await addOpenShiftCrds(plane);
  const release = await Release.start(plane);
  t.teardown(() => release.stop());
  const STATE = ['/api/v1/nodes', '/apis/node.k8s.io/v1/runtimeclasses'].concat(
    ['machineconfigpools', 'pinnedimagesets'].map((name) => `/apis/machineconfiguration.openshift.io/v1/${name}`),
  );
  const rulesIn = (text = '') => [...text.matchAll(/\(runtimefit\/([\w-]+)\)/g)].map(([, rule]) => rule).sort();
  const placementOf = ({ metadata, spec }) => [metadata?.annotations, spec.nodeSelector, spec.affinity];
  let compared = 0;

  /** Gives one object to `check` and to the API server, and stores it if it is new and they accept it. */
  async function compare(t, object, title) {
    const lists = await Promise.all(STATE.map(async (path) => (await plane.api(path)).json));
    const stored = (kind, name) =>
      lists.find((each) => each.kind === `${kind}List`)?.items.find(({ metadata }) => metadata.name === name);
    const old = stored(object.kind, object.metadata.name);
    const state = tempFolder({ 'state.json': list(lists) });
    const { stdout } = await runtimefit(['check', '-', '--state', state, '-o', 'json'], {
      input: JSON.stringify(object),
    });
    const { findings, patches } = JSON.parse(stdout);
    const ruled = (action) => findings.flatMap((finding) => (finding.action === action ? finding.rule : [])).sort();
    const template = object.kind === 'Pod' ? object : (object.spec?.jobTemplate ?? object).spec?.template;
    const ofClass = stored('RuntimeClass', template?.spec.runtimeClassName) ?? {};
    const isPlaced = template && ruled('deny').length === 0;
    // The webhook only warns about a template, and is not sent a pod without a class.
    const isSent = !template || template.spec.runtimeClassName !== undefined;
    const isTemplate = template && template !== object;
    const denied = isTemplate ? [] : ruled('deny');
    const expected = {
      allowed: denied.length === 0,
      denied,
      warned: isSent ? [...ruled('warn'), ...(isTemplate ? ruled('deny') : [])].sort() : [],
      placement: isPlaced && placementOf(patched(withClass(template, ofClass), patches[0]?.patch ?? [])),
    };
    const ask = async () => {
      const reply = await (old
        ? plane.put(
            { ...object, metadata: { ...object.metadata, resourceVersion: old.metadata.resourceVersion } },
            '?dryRun=All',
          )
        : plane.post(object, '?dryRun=All'));
      const ownerReferences =
        object.kind === 'DaemonSet' ? [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'd', uid: 'u' }] : undefined;
      const itsPod = isPlaced && {
        ...template,
        apiVersion: 'v1',
        kind: 'Pod',
        metadata: { ...template.metadata, name: 'p', ownerReferences },
      };
      return {
        allowed: reply.status < 300,
        denied: rulesIn(reply.json.message),
        warned: rulesIn(reply.headers.warning),
        placement: itsPod && placementOf((await plane.post(itsPod, '?dryRun=All')).json),
      };
    };
    // The webhook's view may be a moment behind the object before this one.
    await until('agreement', async () => isDeepStrictEqual(await ask(), expected), 5).catch(() => {});
    t.strictSame(await ask(), expected, `${title}: ${object.kind} ${object.metadata.name}`);
    compared++;
    return expected.allowed && !old && (await plane.create(object));
  }

  async function compareAll(t, objects, title, { keep = false } = {}) {
    const created = [];
    for (const object of objects) created.push(await compare(t, object, title));
    if (!keep) await plane.remove(...created.filter(Boolean));
  }

  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true })
      .filter((file) => file.endsWith('.yaml') && !file.includes('misindented'))
      .map((file) => [file, loadAll(readFileSync(join(folder, file), 'utf8')).filter(Boolean)]);

  await t.test('check and the API server agree on every example', async (t) => {
    for (const [file, objects] of filesIn(join(ROOT, 'examples/cluster')))
      await compareAll(t, objects, file, { keep: true });
    for (const folder of ['accepted', 'rejected']) {
      for (const [file, objects] of filesIn(join(ROOT, 'examples', folder))) await compareAll(t, objects, file);
    }
    // With one set there, both sides know of sets: a dump of none would tell `check` nothing.
    await plane.create(load(readFileSync(join(ROOT, 'examples/accepted/pinned-set.yaml'), 'utf8')));
    for (const { rule, failing, fixed } of RULE_EXAMPLES) {
      if (REFUSED_FIRST.includes(rule))
        t.ok(
          (
            await run('kubectl', ['create', '--dry-run=server', '-f', '-'], {
              env: plane.env,
              input: JSON.stringify(failing.objects[0]),
            })
          ).code === 1,
          `${rule}: the API server refuses it`,
        );
      else if (!COMMANDS_ONLY.includes(rule)) await compareAll(t, failing.objects, rule);
      if (!COMMANDS_ONLY.includes(rule)) await compareAll(t, fixed.objects, rule);
    }
  });

  await t.test('and on every corpus manifest whose version is served', needs('data'), async (t) => {
    const before = compared;
    const isServed = ({ apiVersion, kind }) => /(?:^|\/)v1$/.test(apiVersion) && kind !== 'Service';
    for (const [file, objects] of filesIn(CORPUS)) {
      for (const name of new Set(objects.flatMap(({ metadata }) => metadata.namespace ?? [])))
        await plane.post(namespace(name));
      await compareAll(t, objects.filter(isServed), file, { keep: file.includes('wmco') });
    }
    t.ok(compared - before >= 25, `${compared - before} objects`);
  });

  await t.test('the real CRD never has to refuse a reference', needs('data'), async (t) => {
    const samples = fc.sample(references, { seed: SEED, numRuns: 400 });
    const replies = await inParallel(samples.length, 2, (index) =>
      plane.post(imageSet('s', [samples[index]]), '?dryRun=All'),
    );
    t.strictSame(
      replies.filter(({ status, text }) => status !== 201 && !text.includes('(runtimefit/')).map(({ text }) => text),
      [],
    );
    t.ok(replies.filter(({ status }) => status === 201).length > 20);
  });

  await t.test('pin and audit --registry', needs('docker-registry'), async (t) => {
    const registry = await Registry.start();
    t.teardown(() => registry.stop());
    const [api, old] = ['shop/api:1', 'shop/old:v3'].map((name) => `${registry.host}/${name}`);
    const pushed = [
      await registry.pushIndex('shop/api:1', [LINUX]),
      await registry.pushIndex('shop/old:v3', [windows('10.0.17763.1')]),
    ];
    // Other objects here name registries that are not ours to call.
    await plane.kubectl('delete', 'pinnedimagesets', '--all');
    await plane.create(
      namespace('shop'),
      inNamespace('shop', pod('api', undefined, { image: api, nodeSelector: { 'kubernetes.io/os': 'linux' } })),
      inNamespace('shop', workload('Deployment', 'old', 'windows-2022', { image: old, replicas: 0 })),
    );
    const { env } = plane;
    const pinned = await runtimefit(
      ['pin', '--from-cluster', '-n', 'shop', '--plain-http', '--name=shop', '--pool=worker'],
      { env },
    );
    t.match(pinned.stderr, /on Linux nodes only[^]*not known to work on the pool "worker"/);
    t.match(await run('kubectl', ['apply', '-f', '-'], { env, input: pinned.stdout }), { code: 0, stderr: /^$/ });
    t.strictSame(
      (await plane.get('pinnedimageset', 'shop')).spec.pinnedImages.map(({ name }) => name.split('@')[1]).sort(),
      pushed.map(({ digest }) => digest).sort(),
    );
    const { stdout } = await runtimefit(['audit', '-n', 'shop', '--registry', '--plain-http', '-o', 'json'], { env });
    t.match(
      JSON.parse(stdout).findings.filter(({ rule }) => rule.startsWith('image-')),
      [
        { rule: 'image-platform', kind: 'PinnedImageSet', name: 'shop' },
        { rule: 'image-platform', kind: 'Deployment', name: 'old' },
      ],
    );
  });
});
