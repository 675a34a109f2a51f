import { NODE_ARCHITECTURES } from '../images/architecture.js';
import { ARCH_LABEL, BUILD_LABEL, HOSTNAME_LABEL, OS_LABEL, isDnsSubdomain, isLabelValue } from '../kube/names.js';
import { labelRequirements, templatesOf } from '../kube/node-pool.js';
import type { Node } from '../kube/node.js';
import type { Path } from '../kube/path.js';
import { readTaints } from '../kube/taint.js';
import { quote } from '../text/quote.js';
import { buildOfLabel } from '../windows/releases.js';
import { fail } from './error.js';
import type { ConfigFile } from './schema.js';

const CHOICES = new Map([
  [OS_LABEL, ['linux', 'windows']],
  [ARCH_LABEL, NODE_ARCHITECTURES],
]);

/** Checks the key and the value of a label or a taint, which have the same syntax. */
function checkPair(path: Path, key: string, value: string): void {
  const slash = key.lastIndexOf('/');
  if (!isLabelValue(key.slice(slash + 1)) || (slash >= 0 && !isDnsSubdomain(key.slice(0, slash)))) {
    fail(path, `${quote(key)} cannot be a key. Write it as example.com/name`);
  }
  if (value !== '' && !isLabelValue(value)) {
    fail(path, `${quote(value)} cannot be a value. Use at most 63 letters, digits, "-", "_" and "."`);
  }
}

function checkLabel(path: Path, key: string, value: string): void {
  const choices = CHOICES.get(key);
  if (choices?.includes(value) === false) fail(path, `must be one of ${choices.join(', ')}, not ${quote(value)}`);
  if (key === BUILD_LABEL && buildOfLabel(value) === undefined) {
    fail(path, `${quote(value)} is not a value that a kubelet sets. Write it as "10.0.20348"`);
  }
  if (key === HOSTNAME_LABEL) fail(path, 'differs on each node of a pool. Remove it');
  checkPair(path, key, value);
}

/** Returns the templates of the pools that the configuration declares. */
export function declaredPools(pools: NonNullable<ConfigFile['nodePools']>): Node[] {
  const names = new Set<string>();
  return pools.flatMap(({ name, labels, taints }, index) => {
    const path = ['nodePools', index];
    if (!isLabelValue(name)) fail([...path, 'name'], `${quote(name)} cannot name a pool. Write it as a label's value`);
    if (names.has(name)) fail([...path, 'name'], `an earlier pool is named ${quote(name)} too. Rename one of them`);
    names.add(name);
    for (const [key, value] of Object.entries(labels)) checkLabel([...path, 'labels', key], key, value);
    taints?.forEach(({ key, value }, place) => checkPair([...path, 'taints', place], key, value ?? ''));
    const templates = templatesOf({
      name,
      isKarpenter: false,
      requirements: labelRequirements(Object.entries(labels)),
      taints: readTaints(taints),
      wellKnown: [],
      scalesUp: true,
      // A node group has machines of one architecture, so where its labels name none, neither is certain.
      limitsMachines: true,
    });
    return typeof templates === 'string'
      ? fail([...path, 'labels'], `describes no node, because ${templates}`)
      : templates;
  });
}
