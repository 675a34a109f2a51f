import type { ClusterOptions } from '../../cluster/kubeconfig.js';
import { connect } from '../../gather/cluster/connect.js';
import { configFor } from '../../gather/cluster/installed-config.js';
import type { Remark } from '../../manifests/read.js';
import { runTrials, type TrialResult } from '../../self-test/trials.js';
import { InputError } from '../../text/errors.js';
import { paint, print, showRemarks } from '../terminal.js';

export interface SelfTestOptions extends ClusterOptions {
  readonly config?: string;
  readonly wait: number;
}

const DID = { deny: 'denied', warn: 'warned about' };

function describe({ webhook, rule, expected, seen, answer }: TrialResult): string {
  const [subject, object] = [`the ${webhook} webhook`, `a RuntimeClass that breaks ${rule}`];
  if (expected === 'off') return `${paint('yellow', 'not tested')}: ${subject}, because the rule ${rule} is off`;
  if (seen === expected) return `${paint('green', 'passed')}: ${subject} ${DID[seen]} ${object}`;
  const failed = `${paint('red', 'failed')}: ${subject}`;
  if (seen === 'nothing') {
    return `${failed} said nothing about ${object}; ${answer}. Check that the webhook's pods are ready, and search the API server's log for "failed calling webhook"`;
  }
  return `${failed} ${DID[seen]} ${object}, but should have ${DID[expected]} it. Its pods run with a different configuration: wait for their rollout to finish, or pass their configuration with --config`;
}

export async function selfTest(options: SelfTestOptions): Promise<number> {
  const client = await connect(options);
  const notes: Remark[] = [];
  const config = await configFor(options, client, notes);
  showRemarks('note', notes);
  const outcomes = await runTrials(client, config, options.wait * 1000);
  print(outcomes.map(describe));
  const tested = outcomes.filter(({ expected }) => expected !== 'off');
  if (tested.length === 0) throw new InputError('nothing was tested. Turn on at least one of these rules');
  return tested.every(({ expected, seen }) => seen === expected) ? 0 : 1;
}
