import { unsupportedName } from '../../../images/pinned.js';
import { grammarFault } from '../../../images/reference.js';
import { quote } from '../../../text/quote.js';
import type { SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const imageUnsupported: Rule<SetSubject> = {
  id: 'image-unsupported',
  defaultAction: 'deny',
  summary: "A pinned image is a valid digest reference that OpenShift's CRD refuses.",
  exclusive: true,
  *check({ images }) {
    for (const { name, path, reference } of images) {
      const { host, tag, digest } = reference;
      if (host === undefined || digest === undefined || grammarFault(reference)) continue;
      const fault = tag === undefined ? unsupportedName(reference) : `has both a tag and a digest. Remove ":${tag}"`;
      if (fault)
        yield { path, value: name, message: `OpenShift cannot pin ${quote(name)}: it ${fault}`, refused: true };
    }
  },
};
