/** What becomes of a pod on its way into the cluster. `decide` works this out, so that no rule asks who is calling. */
export interface Passage {
  /** The webhook is sent the pod. */
  readonly isInScope: boolean;
  /** The API server has accepted the pod, and has merged its RuntimeClass into it. */
  readonly isAccepted: boolean;
  /** The pod has been created. */
  readonly isInCluster: boolean;
  /** The pod is past /mutate, so nothing more will be added to it. */
  readonly isFinal: boolean;
  /** The webhook adds its patch, which it does only under `mode: enforce`. */
  readonly isPatched: boolean;
  /** The pod is judged ahead of the webhook, on evidence that the server may lack, such as other registries. */
  readonly knowsMore: boolean;
  /**
   * Why the user should hear of a placement that the pod lacks: /mutate did not add it, the pod was created without it,
   * or nothing places pods.
   */
  readonly unplaced: 'passed' | 'created' | 'no-webhook' | undefined;
}
