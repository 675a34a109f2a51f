import type { JsonObject } from '../../../kube/json.js';
import type { Rule } from '../../rule.js';
import type { UnreadWorkload } from '../../subjects/unread.js';
import { apiRemoved } from './api-removed.js';
import { unreadClassMissing, workloadUnread } from './workload-unread.js';

/** These find what the API server refuses before it calls any webhook, so only the commands run them. */
export const manifestRules: readonly Rule<JsonObject>[] = [apiRemoved];

/** These judge an object whose pods `check` could not read. */
export const unreadRules: readonly Rule<UnreadWorkload>[] = [workloadUnread, unreadClassMissing];
