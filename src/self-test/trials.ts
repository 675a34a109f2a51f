// Proves that the API server calls the installed webhook, by sending it faulty objects as dry runs.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../cluster/api-error.js';
import type { ApiClient } from '../cluster/client.js';
import type { JsonObject } from '../kube/json.js';
import { BUILD_ANNOTATION } from '../kube/names.js';
import type { Config } from '../policy/config.js';
import { decide } from '../policy/decide.js';
import { Snapshot } from '../policy/view.js';

/** The chart grants access to the RuntimeClass of this name alone. RBAC can do that for an apply, but not for a POST. */
const NAME = 'runtimefit-self-test';
const PATH = `/apis/node.k8s.io/v1/runtimeclasses/${NAME}`;
const PAUSE_MS = 500;

/** A RuntimeClass that breaks one rule, and the webhook that reports that rule. */
interface Trial {
  readonly webhook: 'mutating' | 'validating';
  readonly rule: string;
  readonly object: JsonObject;
}

export interface TrialResult extends Trial {
  /** What the configuration tells the webhook to do with the object. */
  readonly expected: 'deny' | 'warn' | 'off';
  /** What the webhook did, as far as the API server's answer shows. */
  readonly seen: 'deny' | 'warn' | 'nothing';
  /** The API server's answer, in words. */
  readonly answer: string;
}

function runtimeClass(handler: string, annotations: JsonObject): JsonObject {
  return { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass', metadata: { name: NAME, annotations }, handler };
}

const TRIALS: readonly Trial[] = [
  { webhook: 'mutating', rule: 'handler-invalid', object: runtimeClass('Not_A_Handler', {}) },
  {
    webhook: 'validating',
    rule: 'windows-build-invalid',
    object: runtimeClass('runhcs-wcow-process', { [BUILD_ANNOTATION]: 'not-a-build' }),
  },
];

/** The API server refuses an invalid handler by itself too, so only an answer that names our rule counts. */
async function send(
  client: ApiClient,
  { rule, object }: Trial,
): Promise<Pick<TrialResult, 'seen' | 'answer'> | ApiError> {
  const isOurs = (text: string): boolean => text.includes(`(runtimefit/${rule})`);
  const warnings: string[] = [];
  let answer = 'the API server accepted it';
  try {
    await client.apply(PATH, object, { query: { dryRun: 'All' }, onWarning: (text) => warnings.push(text) });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === undefined || error.status === 401 || error.status === 403) return error;
    answer = error.message;
    if (isOurs(error.detail)) return { seen: 'deny', answer };
  }
  return { seen: warnings.some(isOurs) ? 'warn' : 'nothing', answer };
}

/**
 * Repeats each trial until it has the expected outcome or `waitMs` have passed, because pods, webhook configurations
 * and role bindings all take a moment to come into effect. Throws if the API server did not let us ask.
 */
export async function runTrials(client: ApiClient, config: Config, waitMs: number): Promise<TrialResult[]> {
  const deadline = performance.now() + waitMs;
  const run = async (trial: Trial): Promise<TrialResult> => {
    const { findings } = decide({ object: trial.object }, { config, view: new Snapshot([]) });
    const expected = findings.find(({ rule }) => rule === trial.rule)?.action;
    if (expected === undefined) return { ...trial, expected: 'off', seen: 'nothing', answer: '' };
    for (;;) {
      const result = await send(client, trial);
      const isLast = performance.now() >= deadline;
      if (result instanceof ApiError) {
        if (isLast) throw result;
      } else if (isLast || result.seen === expected) {
        return { ...trial, expected, ...result };
      }
      await sleep(PAUSE_MS);
    }
  };
  return Promise.all(TRIALS.map(run));
}
