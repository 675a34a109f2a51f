/**
 * How far an object has come on its way into the cluster.
 *
 * - `manifest`: it is as its author wrote it, or as the cluster stores it. Both webhooks are still to come.
 * - `mutating`: the API server has sent it to /mutate, and has already merged its RuntimeClass into a pod.
 * - `validating`: the API server has sent it to /validate, so nothing more will be added to a pod.
 */
export type Stage = 'manifest' | 'mutating' | 'validating';
