// What the tables in test/policy/rules share.
import { fieldOf } from '#dist/index.js';
import { judge, patched, verdicts } from './judge.js';
import { BUILD, DIGEST, HYPERV, PROCESS, imageSet, node, runtimeClass } from './objects.js';

export const linux = (name, handlers, more) => node(name, 'linux', { handlers, ...more });
export const windows = (name, release = 2022, more) => node(name, release, { handlers: [PROCESS], ...more });
export const selecting = (build) => ({ nodeSelector: { [BUILD]: build } });
export const alpha = (fields) => ({
  ...runtimeClass('a'),
  handler: undefined,
  apiVersion: 'node.k8s.io/v1alpha1',
  ...fields,
});
export const setOf = (pinnedImages) => ({ ...imageSet('s', []), spec: { pinnedImages } });
export const pinned = (name) => imageSet('s', [`${name}@${DIGEST}`]);
export const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const variant = (os, osVersion, size = 1) => ({
  digest: DIGEST,
  os,
  architecture: 'amd64',
  osVersion,
  layers: [{ digest: 'layer', size }],
});
export const found = (...variants) => ({ found: true, digest: DIGEST, variants });

export const TAINT = { key: 'os', value: 'windows', effect: 'NoSchedule' };
export const DECLARED = runtimeClass('w', PROCESS, { build: '2022' });
export const HINTED = runtimeClass('windows-2022');
export const GUEST = runtimeClass('guest', `${HYPERV}-20348`);
export const HOST_PROCESS = { securityContext: { windowsOptions: { hostProcess: true } }, hostNetwork: true };
export const WORKER = (disk) => linux('n', undefined, { disk, labels: { 'node-role.kubernetes.io/worker': '' } });
export const APP = `quay.io/a/b@${DIGEST}`;

/**
 * The table has a list of rows for each rule. A row has a `name`, an `object` and perhaps a `setting`. If the object
 * gets a finding, the row has its `action` and part of its `message`. It may give the `edits`, with [] for none.
 */
export async function testRules(t, table) {
  for (const [rule, rows] of Object.entries(table)) {
    await t.test(rule, async (t) => {
      for (const { name, object, setting, action, message, edits } of rows) {
        const decision = judge(object, setting);
        t.strictSame(verdicts(decision), action ? [`${action} ${rule}`] : [], name);
        const [finding] = decision.findings;
        if (!action || !finding) continue;
        const line = `${fieldOf(finding.path)}: ${finding.message} (runtimefit/${rule})`;
        t.match(line, message, `${name}: the message`);
        // An affinity to paste is longer than that by itself.
        if (action === 'warn' && !line.includes('affinity: {'))
          t.ok(line.length <= 300, `${name}: the warning is one short line`, { line });
        if (edits) t.strictSame(finding.edits ?? [], edits, `${name}: the edits`);
        if (!finding.edits) continue;
        const after = judge(patched(object, finding.edits), setting);
        t.notOk(verdicts(after).includes(`${action} ${rule}`), `${name}: the edits remove the finding`);
      }
    });
  }
}
