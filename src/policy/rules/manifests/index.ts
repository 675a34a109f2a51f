import type { JsonObject } from '../../../kube/json.js';
import type { Rule } from '../../rule.js';
import { apiRemoved } from './api-removed.js';

/** These find what the API server refuses before it calls any webhook, so only the commands run them. */
export const manifestRules: readonly Rule<JsonObject>[] = [apiRemoved];
