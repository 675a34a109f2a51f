// What a user meets in kubectl, with the chart's defaults.
import t from 'tap';
import { defaultConfig } from '#dist/policy/config.js';
import { podToAdmit } from '#dist/policy/decide.js';
import { Snapshot } from '#dist/policy/view.js';
import { ControlPlane } from '../support/control-plane.js';
import { startLaterWebhook } from '../support/later-webhook.js';
import { needs } from '../support/needs.js';
import { BUILD, BUILDS, DIGEST, HYPERV, OS, PLACEMENT, PROCESS } from '../support/objects.js';
import { affinity, imageSet, namespace, node, pod, pool, runtimeClass, workload } from '../support/objects.js';
import { addOpenShiftCrds } from '../support/openshift.js';
import { until } from '../support/process.js';
import { NAMESPACE, Release } from '../support/release.js';

await t.test('through the API server', needs('control plane'), async (t) => {
  const plane = await ControlPlane.start();
  t.teardown(() => plane.stop());
  const faulty = runtimeClass('faulty', PROCESS, { nodeSelector: { [BUILD]: '1809' } });
  const worker = node('linux', 'linux', { labels: { 'node-role.kubernetes.io/worker': '' } });
  await plane.create(faulty, worker, node('w22', 2022, { handlers: [PROCESS, HYPERV] }));
  const release = await Release.start(plane);
  t.teardown(() => release.stop());
  const calls = () => release.pod.metric(/^runtimefit_requests_total/);
  await plane.create(runtimeClass('windows-2022'), runtimeClass('guest', `${HYPERV}-20348`));

  await t.test('an invalid handler gets our message, with the fix', async (t) => {
    for (const flags of [[], ['--dry-run=server'], ['--server-side']]) {
      t.match(await plane.kubectl('apply', ...flags, runtimeClass('a', 'Runhcs_Process')), {
        code: 1,
        stderr:
          /^The RuntimeClass "a" is invalid: handler: .* Use "runhcs-wcow-process" \(runtimefit\/handler-invalid\)\n$/,
      });
    }
    t.match(
      (await plane.kubectl('apply', runtimeClass('windows-2022', HYPERV))).stderr,
      '(runtimefit/handler-changed)',
    );
  });

  const reportsHandlers = { skip: plane.minor < 31 && 'nodes report their handlers from Kubernetes 1.31' };
  await t.test('a mistyped handler is denied by the validating webhook', reportsHandlers, async (t) => {
    const denied = () => release.pod.metric(/requests_total.*"validate".*"RuntimeClass".*"denied"/);
    const before = await denied();
    t.match(await plane.kubectl('apply', runtimeClass('a', 'runhcs-wcow-proces')), {
      code: 1,
      stderr: 'Use "runhcs-wcow-process" (runtimefit/handler-typo)',
    });
    t.equal(await denied(), before + 1);
  });

  await t.test('pods are patched, also in a dry run and by server-side apply', async (t) => {
    for (const flags of [['--dry-run=server'], ['--server-side']]) {
      const { stdout } = await plane.kubectl('apply', '-o', 'json', ...flags, pod('one', 'windows-2022'));
      const { metadata, spec } = JSON.parse(stdout);
      t.strictSame(spec.nodeSelector, { [OS]: 'windows', [BUILD]: BUILDS[2022] });
      t.equal(metadata.annotations['kubernetes.io/runtimehandler'], PROCESS);
      t.strictSame(JSON.parse(metadata.annotations[PLACEMENT]).from, { os: 'handler', build: 'name' });
    }
  });

  await t.test('a faulty pod is denied, and a faulty template of any kind gets a warning', async (t) => {
    const spec = { os: { name: 'linux' } };
    t.match(await plane.kubectl('apply', pod('a', 'windows-2022', spec)), { code: 1, stderr: 'pod-os-conflict' });
    const kinds = ['Deployment', 'StatefulSet', 'DaemonSet', 'ReplicaSet', 'ReplicationController', 'Job', 'CronJob'];
    for (const kind of kinds) {
      const { code, stdout, stderr } = await plane.kubectl(
        'apply',
        '-o',
        'json',
        workload(kind, 'a', 'windows-2022', spec),
      );
      t.match(
        { code, stderr },
        { code: 0, stderr: /^Warning: spec\..*template\.spec\.os\.name: .*pod-os-conflict/ },
        kind,
      );
      t.notMatch(stdout, 'nodeSelector', 'the template is not changed');
    }
  });

  await t.test('what is not ours is never sent', async (t) => {
    const ignore = { 'runtimefit.dev/ignore': 'true' };
    await plane.create(namespace('quiet', ignore));
    const before = await calls();
    await plane.create(
      pod('no-class'),
      workload('Deployment', 'no-class'),
      workload('CronJob', 'no-class'),
      pod('opted-out', 'windows-2022', { metadata: { labels: ignore } }),
      ...['quiet', 'kube-system', NAMESPACE].map((name) => pod('p', 'windows-2022', { metadata: { namespace: name } })),
    );
    t.equal((await plane.kubectl('label', 'pod/one', 'deployment/a', 'cronjob/a', 'a=b')).code, 0);
    t.equal((await plane.kubectl('scale', 'deployment/a', '--replicas=3')).code, 0);
    t.equal(await calls(), before);
  });

  await t.test('200 classes, each with its pod right behind it', async (t) => {
    const builds = [];
    for (let index = 0; index < 200; index++) {
      const name = `pair-${index}`;
      const { spec } = await plane.create(runtimeClass(name, PROCESS, { build: '2022' }), pod(name, name));
      builds.push(spec.nodeSelector?.[BUILD]);
    }
    t.strictSame(builds, Array(200).fill(BUILDS[2022]));
  });

  await t.test('an unchanged bare Pod can be applied again', async (t) => {
    const zones = affinity([['zone', 'NotIn', 'a']], [['zone', 'Exists']]);
    const specs = [{}, { nodeSelector: { 'kubernetes.io/arch': 'amd64' } }, { affinity: zones }];
    let count = 0;
    for (const className of ['windows-2022', 'guest']) {
      for (const spec of specs) {
        for (const flags of [[], ['--server-side']]) {
          const object = pod(`again-${count++}`, className, spec);
          const first = await plane.kubectl('apply', '-o', 'json', ...flags, object);
          const second = await plane.kubectl('apply', '-o', 'json', ...flags, object);
          t.equal(second.stderr, '', `${className} ${Object.keys(spec)} ${flags}`);
          t.strictSame(JSON.parse(second.stdout).spec, JSON.parse(first.stdout).spec);
        }
      }
    }
    const changed = pod('again-2', 'windows-2022', { nodeSelector: { 'kubernetes.io/arch': 'arm64' } });
    t.match((await plane.kubectl('apply', changed)).stderr, 'Forbidden', 'a real change is still refused');
  });

  await t.test('a Pod with 2,600 environment variables can be applied again', async (t) => {
    const env = Array.from({ length: 2600 }, (_, index) => ({ name: `SETTING_${index}`, value: 'on' }));
    const containers = [{ name: 'app', image: 'registry.example.com/app:1', env }];
    const object = pod('wide', 'windows-2022', { containers, nodeSelector: { 'kubernetes.io/arch': 'amd64' } });
    for (const time of ['first', 'second']) {
      t.match(await plane.kubectl('apply', '--server-side', object), { code: 0, stderr: /^$/ }, time);
    }
  });

  await t.test('a pod that is too large to judge is admitted with a warning', async (t) => {
    // The API server writes each of these characters as six bytes.
    const containers = [{ name: 'app', image: 'registry.example.com/app:1', args: ['<'.repeat(1_300_000)] }];
    const { status, headers } = await plane.post(pod('large', 'windows-2022', { containers }), '?dryRun=All');
    t.match({ status, warning: headers.warning }, { status: 201, warning: /over 7 MiB/ });
  });

  await t.test('a faulty object from before the webhook can be labelled, finalized and deleted', async (t) => {
    t.match(await plane.kubectl('label', 'runtimeclass/faulty', 'a=b'), {
      code: 0,
      stderr: /^Warning: .*build-invalid/,
    });
    const finalize = (finalizers) =>
      plane.kubectl('patch', 'runtimeclass/faulty', '--type=merge', '-p', JSON.stringify({ metadata: { finalizers } }));
    t.equal((await finalize(['example.com/hold'])).code, 0);
    t.equal((await plane.kubectl('delete', 'runtimeclass/faulty', '--wait=false')).code, 0);
    t.match(await finalize(null), { code: 0, stderr: /^$/ });
    t.equal((await plane.kubectl('apply', faulty)).code, 1, 'but not created again');
  });

  await t.test("without OpenShift's CRDs it has logged no trouble", async (t) => {
    t.strictSame(
      release.pod.logs().filter(({ level }) => level !== 'info'),
      [],
    );
  });

  await t.test("OpenShift's CRDs, installed later", async (t) => {
    await addOpenShiftCrds(plane);
    await plane.create(pool('worker'));
    const image = `quay.io/a/b@${DIGEST}`;
    const warned = async (object, rule) =>
      (await plane.kubectl('apply', '--dry-run=server', object)).stderr.includes(rule);
    await until('pools to be seen', () => warned(imageSet('s', [image], 'other'), 'set-no-pool'));
    await until('sets to be seen', () => warned(pool('worker', ['absent']), 'pool-set-ignored'));

    t.match(await plane.kubectl('apply', imageSet('edge', [image, 'quay.io/acme/app:1.4'])), {
      code: 1,
      stderr:
        'The PinnedImageSet "edge" is invalid: spec.pinnedImages[1].name: "quay.io/acme/app:1.4" names a tag, which can move. Use quay.io/acme/app@sha256:<digest>; `runtimefit pin` finds it (runtimefit/image-not-pinned)\n',
    });
    t.match(await plane.kubectl('apply', imageSet('s', [`quay.io/A/B@${DIGEST}`])), {
      code: 1,
      stderr: 'image-invalid',
    });
    t.equal(await release.pod.metric(/requests_total.*"validate".*"PinnedImageSet".*"denied"/), 1);
    const shapeless = { ...imageSet('s', []), spec: { pinnedImages: ['a', 5, null] } };
    t.equal((await plane.kubectl('create', shapeless)).stderr.match(/^\* .*image-list\)$/gm).length, 3);
    t.match(await plane.kubectl('apply', imageSet('s', [image])), { code: 0, stderr: /^$/ });
    t.match(await plane.kubectl('create', pool('other', ['a_b'])), { code: 1, stderr: 'runtimefit/pool-set-invalid' });

    const before = await calls();
    t.equal(
      (await plane.kubectl('patch', 'machineconfigpool/worker', '--type=merge', '-p', '{"spec":{"paused":true}}')).code,
      0,
    );
    t.equal(await calls(), before, 'pausing a pool is not sent');
  });

  await t.test('a class that a later webhook sets', async (t) => {
    const hook = await startLaterWebhook(plane, () => [
      { op: 'add', path: '/spec/runtimeClassName', value: 'windows-2022' },
    ]);
    t.teardown(() => hook.stop());
    const create = () => plane.kubectl('create', '--dry-run=server', pod('late'));
    t.match(await until('a warning', async () => (await create()).stderr), 'runtimefit/pod-unpatched');
  });

  await t.test('a pod that was placed is still validated', async (t) => {
    const placed = (await plane.post(pod('twice', 'windows-2022'), '?dryRun=All')).json;
    const { annotations } = placed.metadata;
    const forged = pod('forged', 'windows-2022', { metadata: { annotations }, os: { name: 'linux' } });
    t.match((await plane.post(forged)).text, 'pod-os-conflict', 'whatever annotations it comes with');

    // The API server calls each mutating webhook at most twice, so we never see what the first of these adds.
    const setOs = ({ metadata }) =>
      metadata.labels ? [{ op: 'add', path: '/spec/os', value: { name: 'linux' } }] : [];
    const label = () => [{ op: 'add', path: '/metadata/labels', value: { team: 'a' } }];
    const hooks = [
      await startLaterWebhook(plane, setOs, { name: 'sets-the-os', reinvocationPolicy: 'IfNeeded' }),
      await startLaterWebhook(plane, label, { name: 'then-labels' }),
    ];
    t.teardown(() => Promise.all(hooks.map((hook) => hook.stop())));
    const refusal = await until('a refusal', async () => {
      const reply = await plane.post(pod('twice', 'windows-2022'), '?dryRun=All');
      return reply.status !== 201 && reply.text;
    });
    t.match(refusal, 'pod-os-conflict', 'and whatever a later webhook does to it last');
  });

  await t.test('the scope windows sends exactly the pods that the server would judge', async (t) => {
    const config = { pods: { scope: 'windows' } };
    await release.apply({ config });
    await release.replacePods();
    const isSent = async (object) => {
      const before = await calls();
      t.equal((await plane.post(object, '?dryRun=All')).status, 201);
      return (await calls()) > before;
    };
    await until('the new match conditions', async () => {
      await plane.post(pod('p', undefined, { os: { name: 'windows' } }), '?dryRun=All');
      const counts = ['mutate', 'validate'].map((route) => new RegExp(`requests_total.*"${route}".*"Pod"`));
      return (await Promise.all(counts.map(release.pod.metric))).every(Boolean);
    });
    const context = {
      config: { ...defaultConfig, pods: { ...defaultConfig.pods, ...config.pods } },
      view: new Snapshot(),
    };
    for (const [name, expected, spec] of [
      ['a class', true, { runtimeClassName: 'windows-2022' }],
      ['spec.os', true, { os: { name: 'windows' } }],
      ['an OS selector', true, { nodeSelector: { [OS]: 'windows' } }],
      ['a beta OS selector', true, { nodeSelector: { [`beta.${OS}`]: 'windows' } }],
      ['a build selector', true, { nodeSelector: { [BUILD]: BUILDS[2022] } }],
      ['a second term for Windows', true, { affinity: affinity([['zone', 'Exists']], [[OS, 'In', 'windows']]) }],
      ['an affinity against Linux', true, { affinity: affinity([[OS, 'NotIn', 'linux']]) }],
      ['an affinity for any build', true, { affinity: affinity([[BUILD, 'Exists']]) }],
      ['nothing', false, {}],
      ['Linux', false, { os: { name: 'linux' }, nodeSelector: { [OS]: 'linux' } }],
      [
        'an affinity against Windows',
        false,
        { affinity: affinity([[OS, 'NotIn', 'windows']], [[BUILD, 'DoesNotExist']]) },
      ],
      ['an empty term', false, { affinity: affinity([]) }],
    ]) {
      const objects = [
        pod('p', undefined, spec),
        workload('Job', 'j', undefined, spec),
        workload('CronJob', 'c', undefined, spec),
      ];
      for (const object of objects) {
        const isJudged = podToAdmit({ object }, context) !== undefined;
        t.strictSame([await isSent(object), isJudged], [expected, expected], `a ${object.kind} with ${name}`);
      }
    }
  });

  await t.test('with the webhook stopped, what Kubernetes accepts is accepted', async (t) => {
    await release.stopPod(release.pod);
    const ofOpenShift = [imageSet('down', [`quay.io/A/B@${DIGEST}`]), pool('down', ['x'])];
    for (const object of [
      faulty,
      runtimeClass('down', 'runhcs-wcow-proces'),
      pod('down', 'windows-2022', { os: { name: 'linux' } }),
      workload('Deployment', 'down', 'windows-2022'),
      pod('again-0', 'windows-2022'),
      ...ofOpenShift,
    ]) {
      t.match(await plane.kubectl('apply', object), { code: 0, stderr: /^$/ }, object.kind);
    }
    const extended = pod('again-3', 'windows-2022', { nodeSelector: { 'kubernetes.io/arch': 'amd64' } });
    t.match((await plane.kubectl('apply', '--server-side', extended)).stderr, 'Forbidden', 'but for the stated limit');
  });
});
