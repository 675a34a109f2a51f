import type { Rule, RuleInfo } from '../../rule.js';
import type { ClassSubject } from '../../subjects/class.js';
import { handlerChanged } from './handler-changed.js';
import { handlerInvalid } from './handler-invalid.js';
import { handlerNotAllowed } from './handler-not-allowed.js';
import { handlerSuspect } from './handler-suspect.js';
import { handlerTypo } from './handler-typo.js';
import { handlerUneven } from './handler-uneven.js';
import { handlerUnknown } from './handler-unknown.js';
import { handlerUnverified } from './handler-unverified.js';
import type { HandlerUse } from '../../subjects/handler-use.js';
import { podFailing, type ObservedPod } from './pod-failing.js';

export const classHandlerRules: readonly Rule<ClassSubject>[] = [
  handlerInvalid,
  handlerChanged,
  handlerNotAllowed,
  handlerTypo,
  handlerUnknown,
  handlerSuspect,
  handlerUneven,
  handlerUnverified,
];

export const podHandlerRules: readonly Rule<HandlerUse>[] = [handlerUnknown, handlerUneven];

/** These read a stored pod's status and events. */
export const failureRules: readonly Rule<ObservedPod>[] = [podFailing];

export const handlerRules: readonly RuleInfo[] = [...classHandlerRules, ...failureRules];
