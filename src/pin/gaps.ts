// What `pin` says of the objects whose images it could not find.
import { fieldOf } from '../kube/path.js';
import { pathInObject, readPods } from '../kube/pod.js';
import type { Input, Manifest, OtherObject, Remark } from '../manifests/read.js';
import { conclude } from '../policy/decision.js';
import { applyRules, type Context, type Finding, type Rule } from '../policy/rule.js';
import { unreadPodsOf } from '../report/unread.js';
import { listed, quote } from '../text/quote.js';

export type Gap = Remark & Pick<Finding, 'action'>;

const FROM_PODS = 'take its images from its running pods with --from-cluster';

/** It shares its id with the rule of `check`, so that one setting and one annotation govern both. */
const imagesUnread: Rule<Manifest | OtherObject> = {
  id: 'workload-unread',
  defaultAction: 'warn',
  summary: 'An object makes pods whose images pin did not find.',
  *check(manifest, { config }) {
    const { object } = manifest;
    if ('kind' in manifest) {
      // A controller fills in such an image, as for an ImageStream's trigger.
      for (const pod of readPods(manifest.kind, object, config)) {
        for (const { path } of pod.containers.filter(({ image }) => image.trim() === '')) {
          const field = pathInObject(pod, path);
          yield {
            path: field,
            value: '',
            message: `${fieldOf(field)} is empty, so nothing is pinned for it. Write the image, or ${FROM_PODS}`,
          };
        }
      }
      return;
    }
    const unread = unreadPodsOf(object);
    if (!unread) return;
    const fix = unread.isRelease
      ? 'Give pin the manifests that it renders to'
      : unread.templates.length > 0
        ? `Add its kind to "workloads" in the configuration, with the templates ${listed(unread.templates)}`
        : 'Give its images as arguments';
    const message = `the images of this ${quote(object.kind)} are not pinned. ${fix}, or ${FROM_PODS}`;
    yield { path: unread.path, value: '', message };
  },
};

export function gapsIn({ manifests, others = [] }: Input, context: Context): Gap[] {
  return [...manifests, ...others].flatMap((manifest) =>
    conclude(applyRules([imagesUnread], manifest, context), [manifest.object], context).findings.map(
      ({ rule, action, path, message }) => ({
        file: manifest.file,
        line: manifest.lineOf(path),
        action,
        message: `${message} (runtimefit/${rule})`,
      }),
    ),
  );
}
