// Each folder lists its rules in the order that they run. A field gets only the first exclusive rule that finds fault
// with it, and `yieldsTo` names rules that ran earlier.
import type { RuleInfo } from '../rule.js';
import { classRules } from './classes/index.js';
import { handlerRules } from './handlers/index.js';
import { manifestRules, unreadRules } from './manifests/index.js';
import { commandRules, podRules, unknownClassRules } from './pods/index.js';
import { openshiftRules } from './sets/index.js';

/** Every rule, listed once even if it judges several kinds. */
export const rules: readonly RuleInfo[] = [
  ...new Map(
    [
      ...handlerRules,
      ...classRules,
      ...openshiftRules,
      ...podRules,
      ...commandRules,
      ...unknownClassRules,
      ...manifestRules,
      ...unreadRules,
    ].map((rule) => [rule.id, rule]),
  ).values(),
];
