import { quote } from '../../../text/quote.js';
import type { ClassSubject } from '../../subjects/class.js';
import type { Rule } from '../../rule.js';

export const handlerChanged: Rule<ClassSubject> = {
  id: 'handler-changed',
  defaultAction: 'deny',
  summary: 'An update changes the handler, which is immutable.',
  exclusive: true,
  *check({ handler, handlerPath, old }) {
    if (!old || old.handler === handler) return;
    yield {
      path: handlerPath,
      value: handler,
      message: `cannot change from ${quote(old.handler)} to ${quote(handler)}. Delete the class and create it again, as \`kubectl replace --force\` does; running pods keep running`,
      refused: true,
    };
  },
};
