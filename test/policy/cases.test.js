// The pods and classes among the cases in ../shared/cases, which follow public bug reports.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadAll } from 'js-yaml';
import t from 'tap';
import { indexOf, manifestOf } from '../support/facts.js';
import { judge, patched } from '../support/judge.js';
import { DATA } from '../support/needs.js';

const CASES = join(DATA, '../cases');
const HOLDS = {
  'shop/linux:1': manifestOf('linux'),
  'shop/win2019:1': manifestOf(2019),
  'shop/win2022:1': manifestOf(2022),
  'shop/sidecar:1': indexOf('linux', 2019),
  'shop/noversion:1': indexOf('linux', 'windows', 'windows'),
  'windows/servercore:ltsc2019-amd64': indexOf(2019),
};
const REGISTRY = Object.fromEntries(
  Object.entries(HOLDS).map(([name, facts]) => [`registry.example.com/${name}`, facts]),
);

// Each row: the case, what registries say, and the rule and part of the text of its last object's one finding, if any.
// prettier-ignore
const TABLE = [
  ['2019-image-2022-nodes', REGISTRY, 'image-platform', /10.0.17763.*any node that the pod can reach.*10.0.20348/],
  ['gpu-pod-false-warning'],
  ['handler-used-as-class', undefined, 'class-missing', 'Use "plain"'],
  ['hyperv-older-guest'],
  ['hyperv-older-guest', REGISTRY, 'image-platform', 'unlikely to pull'],
  ['idle-daemonset-false-warning'],
  ['index-without-os-version', REGISTRY, 'image-index-ambiguous', 'takes the first'],
  ['kube-system-daemonset', undefined, 'os-unselected', 'also gets a pod on 1 Windows node'],
  ['linux-job-on-windows', undefined, 'os-unselected', 'kubernetes.io/os: linux'],
  ['linux-job-on-windows', REGISTRY, 'image-platform', 'kubernetes.io/os: linux'],
  ['overhead-mismatch', undefined, 'pod-class-conflict', 'refuses the pod'],
  ['pool-at-zero', undefined, 'pod-no-nodes', /^(?!.*Pending)/],
  ['sidecar-2019-only', REGISTRY, 'image-platform', /sidecar:1.*10.0.20348/],
  ['tag-1809-on-2022', undefined, 'image-tag-mismatch', /10.0.17763.*10.0.20348/],
  ['v1beta1-removed', undefined, 'api-removed', 'removed in Kubernetes 1.25'],
  ['windows-pod-no-selector', REGISTRY, 'image-platform', 'Add nodeSelector: {kubernetes.io/os: windows}'],
];

// Each row: the case, and the rule and part of the text of the one finding on its class.
const CLASSES = [
  ['handler-in-metadata', 'handler-invalid', 'Move metadata.handler ("spin") to a top-level "handler"'],
  ['nvidia-containerd1', 'handler-unverified', 'runtimefit probe runtimeclass/nvidia'],
  ['spin-on-docker', 'handler-unverified', 'every node that the class fits runs Docker'],
];

await t.test('each case gets its outcome', { skip: !existsSync(CASES) && 'needs ../shared/cases' }, async (t) => {
  const decideCase = (name, images) => {
    const state = loadAll(readFileSync(join(CASES, `${name}.yaml`), 'utf8'));
    const object = state.at(-1);
    const decision = judge(object, { state, images, caller: 'check', classesFrom: 'state' });
    return { ...decision, placed: () => patched(object.spec.template, decision.patch).spec };
  };
  for (const [name, images, rule, message] of TABLE) {
    const found = decideCase(name, images).findings.filter((finding) => !finding.rule.startsWith('handler-unverified'));
    t.strictSame(
      found.map((finding) => finding.rule),
      rule ? [rule] : [],
      name,
    );
    if (rule) t.match(found[0]?.message, message, `${name}: the message`);
  }
  for (const [name, rule, message] of CLASSES) {
    const state = loadAll(readFileSync(join(CASES, `${name}.yaml`), 'utf8'));
    const { findings } = judge(
      state.find(({ kind }) => kind === 'RuntimeClass'),
      { state, caller: 'check' },
    );
    t.match(findings, { length: 1, 0: { rule, message } }, name);
  }
  t.match(decideCase('class-without-build').patch, [{ path: /windows-build$/, value: '10.0.17763' }]);
  const { nodeSelector, affinity } = decideCase('pool-at-zero').placed();
  t.strictSame(
    [nodeSelector, affinity],
    [undefined, undefined],
    'a pool at zero gets nothing that its template may lack',
  );
});
