import { passesCrd } from '../../../images/pinned.js';
import { expand, formatName, grammarFault } from '../../../images/reference.js';
import { clip, quote } from '../../../text/quote.js';
import type { SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const imageInvalid: Rule<SetSubject> = {
  id: 'image-invalid',
  defaultAction: 'deny',
  summary: 'A pinned image is not a reference that a node can pull.',
  exclusive: true,
  *check({ images }) {
    for (const { name, path, reference } of images) {
      let fault = grammarFault(reference);
      if (fault === undefined && reference.host === undefined) {
        fault = `has no registry host. Start it with one, as in ${clip(formatName(expand(reference)))}`;
      }
      if (fault === undefined) continue;
      yield { path, value: name, message: `no node can pull ${quote(name)}: it ${fault}`, refused: !passesCrd(name) };
    }
  },
};
