// What `check` knows of the cluster that the manifests are meant for.
import type { ClusterOptions } from '../cluster/kubeconfig.js';
import type { Progress } from '../gather/progress.js';
import { State } from '../gather/cluster/state.js';
import { asName } from '../kube/json.js';
import { readState, type Remark } from '../manifests/read.js';
import { causeOf } from '../text/errors.js';

export interface TargetOptions extends ClusterOptions {
  readonly state?: readonly string[];
  readonly cluster?: true;
}

export interface Target {
  readonly state: State;
  /** Where the list of classes came from. Without one, a class that the input lacks may still exist. */
  readonly classesFrom?: 'cluster' | 'state';
  readonly kubernetesVersion?: string;
}

export async function readTarget(options: TargetOptions, notes: Remark[], progress: Progress): Promise<Target> {
  if (options.state) return { state: new State(await readState(options.state)), classesFrom: 'state' };
  if (!options.cluster) return { state: new State() };
  const [{ ClusterReader }, { connect }] = await Promise.all([
    import('../gather/cluster/cluster-reader.js'),
    import('../gather/cluster/connect.js'),
  ]);
  const reader = new ClusterReader(await connect(options), notes, progress);
  const state = await State.ofCluster(reader);
  const version = await reader.client.request('GET', '/version').catch((error: unknown) => {
    notes.push({ message: `the API server's version could not be read, so the nodes' is used: ${causeOf(error)}` });
  });
  const kubernetesVersion = asName(version?.gitVersion);
  return {
    state,
    ...(!reader.hidden.has('RuntimeClass') && { classesFrom: 'cluster' }),
    ...(kubernetesVersion && { kubernetesVersion }),
  };
}
