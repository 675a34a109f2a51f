// Compares what `check`, `audit` and `probe` say with what the node does.
import { SANDBOX_ERRORS } from '../support/kubelet.js';
import { OS, list, pod, runtimeClass } from '../support/objects.js';
import { must, runtimefit } from '../support/process.js';
import { NODE, PATIENCE_SECONDS, REGISTRY, eventually } from './cluster.js';

const IMAGE = `${REGISTRY}/sleep:1`;
const ARM_INDEX = `${REGISTRY}/sleep:arm`;
const BROKEN = ['runsc', 'kata', 'nvidia'];

/** Pushes an image that sleeps. */
async function push(name, layer, platform) {
  const crane = (...args) => must('crane', [...args, '--insecure']);
  await crane('append', '--oci-empty-base', '--new_layer', layer, '--new_tag', name);
  await crane('mutate', name, '--set-platform', platform, '--entrypoint', '/bin/sleep,2000000');
}

/** The rules that found fault with each object, such as `{ 'Pod os': ['pod-failing'] }`. */
function rulesByObject({ findings }) {
  const rules = {};
  for (const { kind, name, rule } of findings) (rules[`${kind} ${name}`] ??= []).push(rule);
  return rules;
}

export async function checkAgreement(t, plane, { reports, busybox }) {
  const ask = async (args, input) => {
    const { code, stdout, stderr } = await runtimefit([...args, '-o', 'json'], { env: plane.env, input });
    if (stdout === '') throw new Error(stderr);
    return { code, ...JSON.parse(stdout) };
  };
  const probe = (...args) => ask(['probe', ...args, `--timeout=${PATIENCE_SECONDS}`]);
  const classes = ['homemade', ...BROKEN].map((name) => runtimeClass(name, name, { nodeSelector: { [OS]: 'linux' } }));
  const spec = { image: IMAGE, terminationGracePeriodSeconds: 0 };
  const pods = [
    ...classes.map(({ handler }) => pod(handler, handler, spec)),
    pod('arm', undefined, { ...spec, image: ARM_INDEX }),
    pod('os', undefined, { ...spec, os: { name: 'windows' } }),
  ];
  await push(IMAGE, busybox, 'linux/amd64');
  await push(`${ARM_INDEX}-only`, busybox, 'linux/arm64');
  await must('crane', ['index', 'append', '--insecure', '--manifest', `${ARM_INDEX}-only`, '--tag', ARM_INDEX]);

  await t.test('check, before anything is created', async (t) => {
    const input = JSON.stringify(list([...classes, ...pods]));
    const found = rulesByObject(await ask(['check', '-', '--cluster', '--registry', '--plain-http'], input));
    const { 'Pod arm': arm, 'Pod os': os, ...ofHandlers } = found;
    // containerd 2 reports a handler whose program is absent, so only a pod can show that it is broken.
    const expected = reports
      ? { 'RuntimeClass runsc': ['handler-unknown'], 'Pod runsc': ['handler-unknown'] }
      : Object.fromEntries(classes.map(({ handler }) => [`RuntimeClass ${handler}`, ['handler-unverified']]));
    t.strictSame(ofHandlers, expected, 'it doubts every handler that the node does not report');
    t.strictSame(arm, ['image-platform'], 'it finds the index without an entry for the node');
    t.strictSame(os, ['image-platform'], 'it finds that spec.os contradicts the image');
  });

  await plane.create(...classes);
  await eventually('the default service account', () => plane.get('serviceaccount', 'default'));

  await t.test('probe, while the sandbox image is missing', async (t) => {
    const { code, results } = await probe('runtimeclass/homemade');
    t.match(
      { code, results },
      { code: 1, results: [{ result: 'fails', message: /sandbox image.*pause:1: not found/ }] },
    );
  });
  await push(`${REGISTRY}/pause:1`, busybox, 'linux/amd64');

  await t.test('probe, in a namespace with restricted Pod Security', async (t) => {
    await plane.kubectl('create', 'namespace', 'strict');
    await plane.kubectl('label', 'namespace', 'strict', 'pod-security.kubernetes.io/enforce=restricted');
    await eventually('its service account', () => plane.get('serviceaccount', 'default', '-n', 'strict'));
    const { code, results } = await probe('-n', 'strict');
    t.equal(code, 1, 'it exits 1');
    const of = (name) => results.find((result) => result.class === name);
    t.match(of('homemade'), { node: NODE, result: 'works' }, 'the working handler works');
    for (const name of BROKEN) {
      t.match(of(name), { result: 'fails', message: SANDBOX_ERRORS[name].words }, `${name}: ${of(name).message}`);
    }
    t.strictSame((await plane.get('pods', '-n', 'strict')).items, [], 'no pod is left');
  });

  await t.test("a killed probe's pod expires, and the next probe deletes it", async (t) => {
    const { items } = await ask(['probe', 'homemade', '--dry-run', '--timeout=0', '-n', 'strict']);
    await plane.create(...items);
    const statusOf = async () =>
      (await plane.api(`/api/v1/namespaces/strict/pods/${items[0].metadata.name}`)).json.status;
    await eventually('the pod to expire', async () => (await statusOf()).phase === 'Failed');
    t.equal((await statusOf()).reason, 'DeadlineExceeded', 'the kubelet ends the pod');
    t.equal((await probe('homemade', '-n', 'strict')).code, 0, 'a probe of the working handler exits 0');
    t.strictSame((await plane.get('pods', '-n', 'strict')).items, [], 'no pod is left');
  });

  await t.test('what the node does with real pods', async (t) => {
    await plane.create(...pods);
    const read = async (path) => (await plane.api(`/api/v1/namespaces/default/${path}`)).text;
    const shows = async (path, words) => {
      await eventually(`${path} to show ${words}`, async () => (await read(path)).includes(words));
      t.pass(`${path} shows ${words}`);
    };
    await shows('pods/homemade', '"phase":"Running"');
    await shows('pods/arm', 'no match for platform');
    await shows('pods/os', '"reason":"PodOSNotSupported"');
    for (const name of BROKEN) {
      const words = JSON.stringify(SANDBOX_ERRORS[name].words).slice(1, -1);
      await shows(`events?fieldSelector=involvedObject.name=${name}`, words);
    }
  });

  await t.test('audit, with no registry', async (t) => {
    const found = rulesByObject(await ask(['audit']));
    t.notOk(found['RuntimeClass homemade'] ?? found['Pod homemade'], 'the running pod confirms its handler');
    for (const name of BROKEN) t.strictSame(found[`RuntimeClass ${name}`], ['handler-unknown'], `${name} is refuted`);
    for (const name of [...BROKEN, 'arm', 'os']) {
      t.ok(found[`Pod ${name}`]?.includes('pod-failing'), `the pod ${name} is failing`, { found });
    }
  });
  await plane.remove(...pods);
}
