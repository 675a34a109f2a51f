// The labels that Karpenter calls well known, from pkg/apis/v1/labels.go of its core and of each provider. A pod may
// select any value of them although its pool does not mention the label.
import { INSTANCE_TYPE_LABEL } from './node-pool.js';

export const AWS = 'karpenter.k8s.aws';
export const AUTO_MODE = 'eks.amazonaws.com';
export const AZURE = 'karpenter.azure.com';

export const NODE_POOL_LABEL = 'karpenter.sh/nodepool';

const under = (domain: string, names: string): string[] => names.split(/\s+/).map((name) => `${domain}/${name}`);

const EC2_NAMES = `capacity-reservation-id capacity-reservation-type capacity-reservation-interruptible
  instance-hypervisor instance-encryption-in-transit-supported instance-category instance-capability-flex
  instance-family instance-generation instance-size instance-local-nvme instance-cpu instance-cpu-manufacturer
  instance-cpu-sustained-clock-speed-mhz instance-memory instance-ebs-bandwidth instance-network-bandwidth
  instance-gpu-name instance-gpu-manufacturer instance-gpu-count instance-gpu-memory instance-accelerator-name
  instance-accelerator-manufacturer instance-accelerator-count instance-tenancy placement-group-id
  placement-group-partition`;
const AZURE_NAMES = `sku-name sku-family sku-series sku-version sku-cpu sku-memory sku-networking-accelerated
  sku-storage-premium-capable sku-storage-ephemeralos-maxsize sku-gpu-name sku-gpu-manufacturer sku-gpu-count
  placement-scope`;
const AKS_NAMES = 'sku-cpu sku-memory cluster mode scalesetpriority priority os-sku fips_enabled';

const BY_PROVIDER = new Map([
  [AWS, [...under(AWS, EC2_NAMES), 'topology.k8s.aws/zone-id', 'nvidia.com/gpu.present']],
  [AUTO_MODE, [...under(AUTO_MODE, `${EC2_NAMES} compute-type`), 'topology.k8s.aws/zone-id']],
  [AZURE, [...under(AZURE, AZURE_NAMES), ...under('kubernetes.azure.com', AKS_NAMES)]],
]);

/** `provider` is the API group of the pool's node class. A pool that does not give it may have any provider's labels. */
export function wellKnownLabels(provider: string | undefined): string[] {
  const ofProvider = provider === undefined ? [...BY_PROVIDER.values()].flat() : BY_PROVIDER.get(provider);
  return ['karpenter.sh/capacity-type', ...(ofProvider ?? [])];
}

/** A list of values for one of these labels may leave machines of a single architecture. */
export const MACHINE_LABELS: ReadonlySet<string> = new Set([
  INSTANCE_TYPE_LABEL,
  'beta.kubernetes.io/instance-type',
  ...[AWS, AUTO_MODE].flatMap((domain) => under(domain, 'instance-family instance-cpu-manufacturer')),
  ...under(AZURE, 'sku-name sku-family sku-series'),
]);
