// Gathers what the rules need for one request: a view of the cluster, and what registries say about the pod's images.
import { asList, asName, asObject } from '../kube/json.js';
import { classNameOf, type Pod } from '../kube/pod.js';
import type { Config } from '../policy/config.js';
import { podToAdmit } from '../policy/decide.js';
import type { Context } from '../policy/rule.js';
import type { ClusterView, ViewSource } from '../policy/view.js';
import type { ImageCache, ImageRequest } from '../registry/cache/cache.js';
import { causeOf } from '../text/errors.js';
import { Refusal } from './refusal.js';
import type { Write } from './review.js';

export interface Sources {
  readonly config: Config;
  /** What the API server does with a pod when our answer is an error. A pod that cannot be judged gets the same. */
  readonly failurePolicy: 'Ignore' | 'Fail';
  readonly source: ViewSource;
  /** Undefined if the configuration lists no registry. */
  readonly imageCache: ImageCache | undefined;
}

function imageRequestOf({ containers, spec }: Pod, namespace = ''): ImageRequest {
  const pullSecrets = asList(spec.imagePullSecrets).flatMap((secret) => asName(asObject(secret).name) ?? []);
  return { images: containers.map(({ image }) => image), namespace, pullSecrets };
}

function unreadClass(error: unknown): never {
  throw new Refusal(503, `the pod's RuntimeClass could not be read: ${causeOf(error)}`);
}

function viewFor(source: ViewSource, className: string | undefined): ClusterView | Promise<ClusterView> {
  const view = source.viewFor(className);
  return view instanceof Promise ? view.catch(unreadClass) : view;
}

/** It waits for the API server and for registries at the same time, so that the two waits do not add up. */
export async function contextFor(
  write: Write,
  { config, failurePolicy, source, imageCache }: Sources,
): Promise<Context> {
  const { kind, object, oldObject } = write;
  // An update of a Pod only has its placement restored, which needs neither its class nor its images.
  const isPodUpdate = kind === 'Pod' && oldObject !== undefined;
  const className = isPodUpdate ? undefined : classNameOf(kind, object);
  const pod = imageCache && !isPodUpdate && podToAdmit(write, { config, view: await source.viewFor(undefined) });
  if (!pod) return { config, failurePolicy, view: await viewFor(source, className) };

  const wanted = imageRequestOf(pod, write.namespace);
  const reading = imageCache.read(wanted);
  const view = await viewFor(source, className);
  const images = await reading;
  const unreadImages = imageCache.unread(wanted);
  return { config, failurePolicy, view, images, unreadImages };
}
