// The one way in which a command opens a cluster: from --state files, or from a live API server.
import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { loadConfig } from '../../config/load.js';
import { describeRemark, readManifests, type Remark } from '../../manifests/read.js';
import { InputError } from '../../text/errors.js';
import type { Progress } from '../progress.js';
import { ClusterReader } from './cluster-reader.js';
import { connect } from './connect.js';
import { findInstalled } from './installed-config.js';
import { State } from './state.js';

export interface ClusterFlags extends ClusterOptions {
  readonly state?: readonly string[];
  readonly config?: string;
}

export interface OpenOptions {
  readonly notes: Remark[];
  readonly progress: Progress;
  /** Without --state, the live cluster is read. Otherwise the state is then empty. */
  readonly isLive: boolean;
  /** The command decides whether a change may be merged, so it does not adopt an installed `mode: audit`. */
  readonly isGate?: boolean;
}

export async function openCluster(flags: ClusterFlags, options: OpenOptions): Promise<State> {
  const { notes, progress, isLive, isGate } = options;
  // A fault in the user's own file is reported before any login or request.
  const given = await loadConfig(flags.config);
  if (flags.state) {
    const { manifests, others, errors } = await readManifests(flags.state, given);
    // A cluster that was read only in part would give wrong verdicts.
    if (errors[0]) throw new InputError(describeRemark(errors[0]));
    return new State(manifests, undefined, given, others);
  }
  if (!isLive) return new State(undefined, undefined, given);
  const client = await connect(flags);
  const installed = flags.config === undefined ? await findInstalled(client, notes, isGate) : undefined;
  const state = await State.ofCluster(new ClusterReader(client, notes, progress), installed?.config ?? given);
  state.lacksWebhook = installed?.lacksWebhook === true;
  return state;
}
