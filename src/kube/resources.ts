// Extended resources, such as nvidia.com/gpu. The scheduler keeps a pod that asks for one off nodes that lack it.
import { asObject, asText, type JsonObject } from './json.js';
import { parseQuantity } from './quantity.js';

/** Kubernetes' own resources have no domain, or one that ends in kubernetes.io. */
function isExtended(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/');
}

/** The extended resources of which a list of quantities has more than zero. */
export function extendedResources(quantities: unknown): string[] {
  const list = asObject(quantities);
  return Object.keys(list).filter((name) => isExtended(name) && parseQuantity(asText(list[name])) !== 0);
}

/** A request for an extended resource must equal its limit, and a manifest may give either. */
export function resourcesOf(container: JsonObject): string[] {
  const { limits, requests } = asObject(container.resources);
  return extendedResources(limits).concat(extendedResources(requests));
}
