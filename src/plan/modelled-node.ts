// What the nodes that a change adds would be like. Each is modelled on a node or a pool's template that exists.
import { MACHINE_LABELS } from '../kube/karpenter-labels.js';
import { ARCH_LABEL, ARCH_LABELS, BUILD_LABEL, HOSTNAME_LABEL, POOL_LABELS } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import type { Requirement } from '../kube/selector.js';
import { labelOf } from '../windows/releases.js';
import { releaseName, type NodePlatform } from './change.js';

/** AKS sets this label from a pool's Windows version, as in `Windows2022`, so a new pool cannot keep the old value. */
const AKS_SKU_LABEL = 'kubernetes.azure.com/os-sku';
const GKE_ARM_TAINT = { key: ARCH_LABEL, value: 'arm64', effect: 'NoSchedule' };

/** The labels that follow from a node's platform, with their values. */
export function labelsOfPlatform(platform: NodePlatform): Map<string, string> {
  if (typeof platform === 'string') return new Map(ARCH_LABELS.map((key) => [key, platform]));
  return new Map([
    [BUILD_LABEL, labelOf(platform)],
    [AKS_SKU_LABEL, `Windows${releaseName(platform)}`],
  ]);
}

/** A type of machine has one architecture, so a node of another cannot keep the labels that name the type. */
function withArchitecture(node: Node, architecture: string): Node {
  const labels = new Map([...node.labels].filter(([key]) => !MACHINE_LABELS.has(key)));
  const taints = node.taints.filter(({ key }) => key !== ARCH_LABEL);
  if (node.isOnGke && architecture === 'arm64') taints.push(GKE_ARM_TAINT);
  const pool = node.pool && {
    ...node.pool,
    open: new Map([...node.pool.open].filter(([key]) => !MACHINE_LABELS.has(key))),
  };
  return { ...node, labels, taints, pool };
}

/**
 * A new node is Ready, even if its model has been cordoned. It is in its model's pool, unless that pool is retired.
 * No real node has a space in its name.
 */
export function modelledOn(model: Node, platform: NodePlatform, retiredPools: readonly string[]): Node {
  const isLinux = typeof platform === 'string';
  const node = isLinux ? withArchitecture(model, platform) : { ...model, build: labelOf(platform) };
  const name = `new ${isLinux ? platform : releaseName(platform)} ${model.name}`;
  const isRetired = ([key, value]: [string, string]): boolean =>
    POOL_LABELS.includes(key) && retiredPools.includes(value);
  const labels = new Map([...node.labels].filter((label) => !isRetired(label)));
  for (const [key, value] of labelsOfPlatform(platform)) {
    if (labels.has(key) || key === ARCH_LABEL || key === BUILD_LABEL) labels.set(key, value);
  }
  if (!node.pool) return { ...node, name, labels: labels.set(HOSTNAME_LABEL, name), available: true };
  const open = new Map([...node.pool.open].filter(([key]) => !labels.has(key)));
  return { ...node, name, labels, pool: { ...node.pool, name, open } };
}

/** A pool may launch any type of machine, but none of those that the nodes of a retired architecture have. */
export function withoutMachinesOf(retired: readonly Node[], templates: readonly Node[]): Node[] {
  const excluded = [...MACHINE_LABELS].flatMap((key): Requirement[] => {
    const values = new Set(retired.flatMap(({ labels }) => labels.get(key) ?? []));
    return values.size > 0 ? [{ key, operator: 'NotIn', values }] : [];
  });
  return templates.map((template) => {
    if (template.os !== 'linux' || !template.pool) return template;
    const open = new Map(template.pool.open);
    for (const requirement of excluded) {
      const others = open.get(requirement.key);
      if (others) open.set(requirement.key, [...others, requirement]);
    }
    return { ...template, pool: { ...template.pool, open } };
  });
}
