// What a registry would say of an image, and what the scheduler would do with a pod.
import { BUILDS, DIGEST } from './objects.js';

const INDEX = 'application/vnd.oci.image.index.v1+json';
const MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** A platform is a Windows release such as 2019, or text such as 'linux/arm/v7'. */
function variantOf(platform) {
  if (platform in BUILDS)
    return { digest: DIGEST, os: 'windows', architecture: 'amd64', osVersion: `${BUILDS[platform]}.1` };
  const [os, architecture = 'amd64', variant] = platform.split('/');
  return { digest: DIGEST, os, architecture, variant };
}

export const indexOf = (...platforms) => ({
  found: true,
  digest: DIGEST,
  mediaType: INDEX,
  variants: platforms.map(variantOf),
});
export const manifestOf = (platform) => ({ ...indexOf(platform), mediaType: MANIFEST });

/** The scheduler's filters for labels, taints and cordons, written apart from the product's own. */
export function schedulable({ spec }, { metadata: { labels }, spec: { taints = [], unschedulable } }) {
  const passes = ({ key, operator, values = [] }) =>
    ({
      In: values.includes(labels[key]),
      NotIn: !values.includes(labels[key]),
      Exists: key in labels,
      DoesNotExist: !(key in labels),
    })[operator];
  const terms = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  return (
    !unschedulable &&
    taints.every(({ key }) => spec.tolerations?.some((toleration) => toleration.key === key)) &&
    Object.entries(spec.nodeSelector ?? {}).every(([key, value]) => labels[key] === value) &&
    (!terms || terms.some(({ matchExpressions }) => matchExpressions?.every(passes)))
  );
}
