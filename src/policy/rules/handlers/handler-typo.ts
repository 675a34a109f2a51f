import { setField, type Edit } from '../../../kube/edit.js';
import { isDnsLabel } from '../../../kube/names.js';
import { quote } from '../../../text/quote.js';
import { isOneSlip, isSoleMiss } from '../../../text/similar.js';
import type { Rule } from '../../rule.js';
import type { ClassSubject } from '../../subjects/class.js';
import { allLack } from '../../subjects/handler-use.js';
import { handlersOf, intendedHandler, knownHandlers } from './known-handlers.js';

export const handlerTypo: Rule<ClassSubject> = {
  id: 'handler-typo',
  defaultAction: 'deny',
  summary: "A new class's handler looks like a mistyping of another handler.",
  exclusive: true,
  *check(subject, context) {
    const { handler, handlerPath: path } = subject;
    if (subject.old || !isDnsLabel(handler) || knownHandlers(context).includes(handler)) return;
    const peers = subject.peers();
    const editsFor = (meant: string, candidates: readonly string[]): Edit[] | undefined =>
      isSoleMiss(handler, meant, candidates) ? [setField(subject.object, path, meant)] : undefined;
    if (allLack(peers, handler)) {
      // Without a likeness this close, handler-unknown reports the missing handler.
      const meant = handlersOf(peers).find((existing) => isOneSlip(handler, existing));
      if (meant === undefined) return;
      const message = `no node has ${quote(handler)}, so the class's pods would never start. Use ${quote(meant)}`;
      yield { path, value: handler, message, edits: editsFor(meant, handlersOf(peers)) };
      return;
    }
    const meant = intendedHandler(handler, peers, context);
    if (meant === undefined) return;
    yield {
      path,
      value: handler,
      message: `${quote(handler)} looks like a mistyping of ${quote(meant)}, and no node reports it, so the class's pods may never start. Use ${quote(meant)}, or test the class with \`runtimefit probe\``,
      uncertain: true,
      edits: editsFor(meant, knownHandlers(context)),
    };
  },
};
