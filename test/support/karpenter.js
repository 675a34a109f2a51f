// Karpenter's objects, with the fields that its CRDs require.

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
