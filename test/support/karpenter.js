// Karpenter's CRDs, and its objects with the fields that they require.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { DATA } from './needs.js';

/** Installs the real CRDs from ../shared/data, or ones that take any content where that is absent. */
export async function addKarpenter(plane) {
  const files = ['karpenter.sh_nodepools', 'karpenter.k8s.aws_ec2nodeclasses'].map((name) =>
    join(DATA, `karpenter/crds/${name}.yaml`),
  );
  if (files.every((file) => existsSync(file))) return plane.addCrds(...files);
  await plane.define('karpenter.sh', 'NodePool', 'Cluster');
  await plane.define('karpenter.k8s.aws', 'EC2NodeClass', 'Cluster');
}

/** Each requirement is a list of values, or an object of them by operator. `spec` adds to the pool's own spec. */
export function nodePool(name, requirements = {}, { labels, spec, nodeClass = 'default', ...ofTemplate } = {}) {
  const written = Object.entries(requirements).flatMap(([key, allowed]) =>
    Object.entries(Array.isArray(allowed) ? { In: allowed } : allowed).map(([operator, values]) => ({
      key,
      operator,
      values,
    })),
  );
  const nodeClassRef = { group: 'karpenter.k8s.aws', kind: 'EC2NodeClass', name: nodeClass };
  return {
    apiVersion: 'karpenter.sh/v1',
    kind: 'NodePool',
    metadata: { name },
    spec: {
      template: {
        ...(labels && { metadata: { labels } }),
        spec: { nodeClassRef, requirements: written, ...ofTemplate },
      },
      ...spec,
    },
  };
}

export function ec2NodeClass(name, alias, spec = {}) {
  const terms = [{ tags: { 'karpenter.sh/discovery': 'test' } }];
  return {
    apiVersion: 'karpenter.k8s.aws/v1',
    kind: 'EC2NodeClass',
    metadata: { name },
    spec: {
      role: 'node',
      subnetSelectorTerms: terms,
      securityGroupSelectorTerms: terms,
      amiSelectorTerms: [{ alias }],
      ...spec,
    },
  };
}
