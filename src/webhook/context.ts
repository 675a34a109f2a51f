// Gathers what the rules need for one request: a view of the cluster, and what registries say about the pod's images.
import { asList, asName, asObject } from '../kube/json.js';
import { classNameOf, type Pod } from '../kube/pod.js';
import type { Config } from '../policy/config.js';
import { podToAdmit } from '../policy/decide.js';
import type { Context } from '../policy/rule.js';
import type { ClusterView, ViewSource } from '../policy/view.js';
import type { ImageCache, ImageRequest } from '../registry/cache/cache.js';
import { pulledImagesOf } from '../registry/pulled-images.js';
import { causeOf } from '../text/errors.js';
import type { Webhook } from './metrics.js';
import { Refusal } from './refusal.js';
import type { Write } from './review.js';

/** What the server judges requests with. */
export interface ServerState {
  readonly config: Config;
  /** What the API server does with a pod when our answer is an error. A pod that cannot be judged gets the same. */
  readonly failurePolicy: 'Ignore' | 'Fail';
  readonly source: ViewSource;
  /** Undefined if the configuration lists no registry. */
  readonly imageCache: ImageCache | undefined;
}

export interface AdmissionContext extends Context {
  /** The images of listed registries that were not found there, for whatever reason. The audit log names them. */
  readonly imagesNotFound?: readonly string[];
}

function imageRequestOf({ spec }: Pod, { kind, object, namespace = '' }: Write, webhook: Webhook): ImageRequest {
  const pullSecrets = asList(spec.imagePullSecrets).flatMap((secret) => asName(asObject(secret).name) ?? []);
  const { name, generateName } = asObject(object.metadata);
  const placedPod = kind === 'Pod' && webhook === 'mutate' ? (asName(name) ?? asName(generateName) ?? '') : undefined;
  return { images: pulledImagesOf(spec), namespace, pullSecrets, placedPod };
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
  { config, failurePolicy, source, imageCache }: ServerState,
  webhook: Webhook,
): Promise<AdmissionContext> {
  const { kind, object, oldObject } = write;
  // An update of a Pod only has its placement restored, which needs neither its class nor its images.
  const isPodUpdate = kind === 'Pod' && oldObject !== undefined;
  const className = isPodUpdate ? undefined : classNameOf(kind, object);
  const cache = isPodUpdate ? undefined : imageCache;
  const known = kind === 'Pod' ? cache?.peek(pulledImagesOf(asObject(object.spec))) : undefined;
  const pod = cache && !known && podToAdmit(write, { config, view: await source.viewFor(undefined) });
  if (!pod) return { config, failurePolicy, view: await viewFor(source, className), images: known };

  const reading = cache.read(imageRequestOf(pod, write, webhook));
  const view = await viewFor(source, className);
  const { images, unanswered, notFound } = await reading;
  return { config, failurePolicy, view, images, unreadImages: unanswered, imagesNotFound: notFound };
}
