import { quote } from '../text/quote.js';
import { asLabels, asList, asName, asObject, asText, at, isAbsent, isObject, type JsonObject } from './json.js';
import { AUTO_MODE, AWS, AZURE, MACHINE_LABELS, NODE_POOL_LABEL, wellKnownLabels } from './karpenter-labels.js';
import { BUILD_LABEL, OS_LABEL } from './names.js';
import { labelRequirements, templatesOf, type NodePool } from './node-pool.js';
import type { Node } from './node.js';
import { isBeingDeleted, nameOf } from './object.js';
import { parseQuantity } from './quantity.js';
import { integer, matchesAll, readRequirements, type Requirement } from './selector.js';
import { readTaints } from './taint.js';

export type KarpenterKind = 'NodePool' | 'EC2NodeClass';

interface KarpenterPool extends NodePool {
  /** The API group of its node class. A v1beta1 pool may leave that out. */
  readonly provider: string | undefined;
  readonly nodeClass: string;
}

const OPERATORS = new Set(['In', 'NotIn', 'Exists', 'DoesNotExist', 'Gt', 'Lt']);

const WINDOWS_FAMILIES = new Map([
  ['windows2019', '10.0.17763'],
  ['windows2022', '10.0.20348'],
  ['windows2025', '10.0.26100'],
]);

/** Rewrites Karpenter's own operators, Gte and Lte, as the Gt and Lt that pods use. */
function inPodsTerms(requirement: Requirement): Requirement {
  const { key, operator, values } = requirement;
  if (operator !== 'Gte' && operator !== 'Lte') return requirement;
  const bound = integer([...values][0]) + (operator === 'Gte' ? -1 : 1);
  return { key, operator: operator.slice(0, 2), values: new Set([String(bound)]) };
}

/** A pool with `replicas` has a fixed size, and a limit of zero is the usual way to turn a pool off. */
function scalesUp(object: JsonObject): boolean {
  const { replicas, limits } = asObject(object.spec);
  const conditions = asList(asObject(object.status).conditions).map(asObject);
  return (
    isAbsent(replicas) &&
    !isBeingDeleted(object) &&
    !conditions.some(({ type, status }) => type === 'Ready' && status === 'False') &&
    !['cpu', 'memory', 'nodes'].some((resource) => parseQuantity(asText(asObject(limits)[resource])) === 0)
  );
}

/** Returns the pool, or else the reason why it cannot be understood. */
function readNodePool(object: JsonObject): KarpenterPool | string {
  const name = nameOf(object);
  const spec = at(object, ['spec', 'template', 'spec']);
  if (!isObject(spec)) return 'it has no spec.template.spec';
  const notList = ['requirements', 'taints'].find((field) => !isAbsent(spec[field]) && !Array.isArray(spec[field]));
  if (notList) return `its ${notList} are not a list`;
  const written = readRequirements(spec.requirements).map(inPodsTerms);
  const unknown = written.find(({ operator }) => !OPERATORS.has(operator));
  if (unknown) return `its requirement on ${quote(unknown.key)} has the unknown operator ${quote(unknown.operator)}`;
  const labels = asLabels(at(object, ['spec', 'template', 'metadata', 'labels']));
  const requirements = [...written, ...labelRequirements([...labels, [NODE_POOL_LABEL, name]])];
  const reference = asObject(spec.nodeClassRef);
  const provider = asName(reference.group) ?? asName(reference.apiVersion)?.split('/')[0];
  return {
    name,
    isKarpenter: true,
    requirements,
    taints: readTaints(spec.taints),
    wellKnown: wellKnownLabels(provider),
    scalesUp: scalesUp(object),
    limitsMachines: requirements.some(({ key, operator }) => operator === 'In' && MACHINE_LABELS.has(key)),
    createdAt: Date.parse(asText(asObject(object.metadata).creationTimestamp)) || undefined,
    provider,
    nodeClass: asText(reference.name),
  };
}

/** Returns the labels that an EC2NodeClass gives its nodes by its AMI family. */
function readNodeClass(object: JsonObject): [string, string][] {
  const { amiFamily, amiSelectorTerms } = asObject(object.spec);
  const [alias] = asList(amiSelectorTerms).flatMap((term) => asName(asObject(term).alias) ?? []);
  const family = (asName(amiFamily) ?? alias?.split('@')[0] ?? '').toLowerCase();
  const build = WINDOWS_FAMILIES.get(family);
  const os: [string, string] = [OS_LABEL, family.startsWith('windows') ? 'windows' : 'linux'];
  return build === undefined ? [os] : [os, [BUILD_LABEL, build]];
}

function fingerprint(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) => (part instanceof Set ? [...(part as Set<unknown>)] : part));
}

interface Expansion {
  readonly templates: Node[];
  readonly notes: string[];
}

/** Karpenter's NodePools and EC2NodeClasses, and the templates of the nodes that they may launch. */
export class KarpenterPools {
  readonly #pools = new Map<string, KarpenterPool | string>();
  readonly #nodeClasses = new Map<string, [string, string][]>();
  #expansion: Expansion | undefined;

  /** The list is replaced when a pool changes, but not when only the counters in its status do. */
  get templates(): readonly Node[] {
    return this.#expand().templates;
  }

  /** One sentence for each pool that is left out of `templates`. */
  get notes(): readonly string[] {
    return this.#expand().notes;
  }

  keys(kind: KarpenterKind): Iterable<string> {
    return (kind === 'NodePool' ? this.#pools : this.#nodeClasses).keys();
  }

  set(kind: KarpenterKind, object: JsonObject): void {
    if (kind === 'NodePool') this.#store(this.#pools, nameOf(object), readNodePool(object));
    else this.#store(this.#nodeClasses, nameOf(object), readNodeClass(object));
  }

  delete(kind: KarpenterKind, name: string): void {
    if ((kind === 'NodePool' ? this.#pools : this.#nodeClasses).delete(name)) this.#expansion = undefined;
  }

  #store<Value>(byName: Map<string, Value>, name: string, value: Value): void {
    if (fingerprint(byName.get(name)) !== fingerprint(value)) this.#expansion = undefined;
    byName.set(name, value);
  }

  /** The labels that the pool's node class gives. A pool with an unknown node class goes by its own requirements. */
  #labelsOfClass({ provider, nodeClass, requirements }: KarpenterPool): [string, string][] {
    if (provider === undefined || provider === AWS) return this.#nodeClasses.get(nodeClass) ?? [];
    const linux = new Map([[OS_LABEL, 'linux']]);
    const onOs = requirements.filter(({ key }) => key === OS_LABEL);
    // Azure's provider launches Windows only in its newest versions, so a pool is Linux unless it rules that out.
    return provider === AUTO_MODE || (provider === AZURE && matchesAll(onOs, linux)) ? [...linux] : [];
  }

  #expand(): Expansion {
    if (this.#expansion) return this.#expansion;
    const expansion: Expansion = { templates: [], notes: [] };
    for (const [name, pool] of [...this.#pools].sort(([a], [b]) => (a < b ? -1 : 1))) {
      const result =
        typeof pool === 'string'
          ? pool
          : templatesOf({
              ...pool,
              requirements: [...pool.requirements, ...labelRequirements(this.#labelsOfClass(pool))],
            });
      if (typeof result === 'string') expansion.notes.push(`NodePool ${quote(name)} is left out, because ${result}`);
      else expansion.templates.push(...result);
    }
    return (this.#expansion = expansion);
  }
}
