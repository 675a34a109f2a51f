// The images that a node asks a registry for when it starts a pod.
import { asList, asObject, asText, type JsonObject } from '../kube/json.js';

/**
 * The images of a pod's containers and volumes, as they are written. Under the pull policy Never, the node uses its own
 * copy, of which a registry says nothing. This reads the spec itself, which is much cheaper than reading the whole pod.
 */
export function pulledImagesOf({ initContainers, containers, volumes }: JsonObject): string[] {
  const images: string[] = [];
  const add = (image: unknown, policy: unknown): void => {
    if (image !== undefined && policy !== 'Never') images.push(asText(image));
  };
  for (const list of [initContainers, containers]) {
    for (const container of asList(list)) add(asObject(container).image, asObject(container).imagePullPolicy);
  }
  for (const volume of asList(volumes)) {
    const { reference, pullPolicy } = asObject(asObject(volume).image);
    add(reference, pullPolicy);
  }
  return images;
}
