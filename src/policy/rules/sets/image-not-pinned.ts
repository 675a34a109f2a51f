import { expand, formatName, grammarFault, isSha256 } from '../../../images/reference.js';
import { clip, quote } from '../../../text/quote.js';
import type { SetSubject } from '../../subjects/openshift.js';
import type { Rule } from '../../rule.js';

export const imageNotPinned: Rule<SetSubject> = {
  id: 'image-not-pinned',
  defaultAction: 'deny',
  summary: 'A pinned image has no sha256 digest.',
  exclusive: true,
  *check({ images }) {
    for (const { name, path, reference } of images) {
      const { tag, digest } = reference;
      if (digest !== undefined && isSha256(digest)) continue;
      const fault =
        digest !== undefined
          ? 'has a digest that is not "sha256:" and 64 lower-case hex digits'
          : tag !== undefined
            ? 'names a tag, which can move'
            : 'has no digest';
      const repository = grammarFault(reference) ? '<host>/<repository>' : clip(formatName(expand(reference)));
      const message = `${quote(name)} ${fault}. Use ${repository}@sha256:<digest>; \`runtimefit pin\` finds it`;
      yield { path, value: name, message, refused: true };
    }
  },
};
