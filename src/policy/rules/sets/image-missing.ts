import { quote } from '../../../text/quote.js';
import type { SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const imageMissing: Rule<SetSubject> = {
  id: 'image-missing',
  defaultAction: 'warn',
  summary: 'The registry does not have a pinned digest.',
  exclusive: true,
  readsRegistry: true,
  *check(subject, { images }) {
    for (const { name, path } of subject.images) {
      const facts = images?.get(name);
      if (facts?.found !== false) continue;
      const fault =
        facts.why === undefined
          ? `the registry does not have ${quote(name)}, so the nodes cannot pull it`
          : `the nodes cannot pull ${quote(name)}: ${facts.why}`;
      const message = `${fault}. Push it, or find a current digest with \`runtimefit pin\``;
      yield { path, value: name, message };
    }
  },
};
