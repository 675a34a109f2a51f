import type { ImageFacts } from '../images/facts.js';
import { parseImage } from '../images/reference.js';
import type { Pod } from '../kube/pod.js';
import type { Context } from '../policy/rule.js';

/** A command may know more about a pod's images than the webhook, which asks only the registries in its configuration. */
export function asWebhookSees({ containers }: Pod, context: Context): Context {
  if (!context.images) return context;
  const images = new Map<string, ImageFacts>();
  for (const { image } of containers) {
    const facts = context.images.get(image);
    const reference = parseImage(image);
    if (facts && !('fault' in reference) && context.config.images.registries.matches(reference.host)) {
      images.set(image, facts);
    }
  }
  return { ...context, images };
}
