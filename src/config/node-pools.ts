import { readNode, type Node } from '../kube/node.js';
import type { ConfigFile } from './schema.js';

/** Returns one template for each pool that the configuration declares. */
export function declaredPools(pools: NonNullable<ConfigFile['nodePools']>): Node[] {
  return pools.map(({ name, labels, taints }) => ({
    ...readNode({ metadata: { name, labels }, spec: { taints: taints ?? [] } }),
    pool: { name, isKarpenter: false, isCertain: true, open: new Map() },
  }));
}
