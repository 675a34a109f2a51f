export const OS_LABEL = 'kubernetes.io/os';
export const BETA_OS_LABEL = 'beta.kubernetes.io/os';
export const ARCH_LABEL = 'kubernetes.io/arch';
export const ARCH_LABELS = [ARCH_LABEL, `beta.${ARCH_LABEL}`];
export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const BUILD_LABEL = 'node.kubernetes.io/windows-build';
/** The labels that describe the machine. Setting one by hand gives a node no other platform. */
export const PLATFORM_LABELS = [OS_LABEL, BETA_OS_LABEL, ...ARCH_LABELS, BUILD_LABEL];
export const ROLE_LABEL = 'machineconfiguration.openshift.io/role';
/** The labels that name a node's pool under Karpenter, EKS, AKS and GKE. */
export const POOL_LABELS: readonly string[] = [
  'karpenter.sh/nodepool',
  'eks.amazonaws.com/nodegroup',
  'kubernetes.azure.com/agentpool',
  'cloud.google.com/gke-nodepool',
];

export const IGNORE_LABEL = 'runtimefit.dev/ignore';
export const BUILD_ANNOTATION = 'runtimefit.dev/windows-build';
export const ISOLATION_ANNOTATION = 'runtimefit.dev/isolation';
export const ALLOW_ANNOTATION = 'runtimefit.dev/allow';
export const PLACEMENT_ANNOTATION = 'runtimefit.dev/placement';
export const WARNING_ANNOTATION = 'runtimefit.dev/warning';

const LABEL = /^[a-z0-9](?:[a-z0-9-]*[a-z0-9])?$/;

export function isDnsLabel(name: string): boolean {
  return name.length <= 63 && LABEL.test(name);
}

export function isDnsSubdomain(name: string): boolean {
  return name.length <= 253 && name.split('.').every((label) => LABEL.test(label));
}

export function isLabelValue(value: string): boolean {
  return value.length <= 63 && /^[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?$/.test(value);
}
