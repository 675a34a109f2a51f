import type { Rule } from '../../rule.js';
import type { ClassSubject } from '../../subjects/class.js';
import { classHandlerRules } from '../handlers/index.js';
import { classBuildInvalid } from '../pods/windows-build-invalid.js';
import { classContradiction } from './class-contradiction.js';
import { classMixedOs } from './class-mixed-os.js';
import { classNameMismatch } from './class-name-mismatch.js';
import { classNoNodes } from './class-no-nodes.js';

export const classRules: readonly Rule<ClassSubject>[] = [
  ...classHandlerRules,
  classBuildInvalid,
  classContradiction,
  classNameMismatch,
  classNoNodes,
  classMixedOs,
];
