// How much of an object the rules could judge. An object that they could not see whole must not count as a pass.
import { kindOf, namespaceOf } from '../kube/object.js';
import { readPods, type Pod } from '../kube/pod.js';
import { hasUnknownClass, isClusterScoped, podsToJudge, type Decision, type Request } from '../policy/decide.js';
import { hasUnreadPrograms } from '../policy/wanted-programs.js';
import type { Context } from '../policy/rule.js';
import { setSubject } from '../policy/subjects/openshift.js';

/** Why an object was left out on purpose, in the words of the summary. */
export const SKIPS = {
  kind: 'of other kinds',
  exempt: 'exempt',
} as const;

/** Why an object that should have been judged was not, or was only in part, in the words of the summary. */
export const GAPS = {
  class: 'whose RuntimeClass is unknown',
  images: 'whose images could not be read',
  programs: 'whose programs could not be read',
  unread: 'whose pods were not read',
  budget: 'too complex to judge',
} as const;

export type Skip = keyof typeof SKIPS;
export type Gap = keyof typeof GAPS;
export type Coverage = 'judged' | Skip | Gap;

/** An object with one of these gaps got a verdict, though without some evidence. With any other, it got none. */
export function isPartial(gap: Gap): boolean {
  return gap === 'images' || gap === 'programs';
}

export function isSkip(coverage: Coverage): coverage is Skip {
  return Object.hasOwn(SKIPS, coverage);
}

/** Unread images are a gap only where registries were asked, which is when the context has `images`. */
export function coverageOf(request: Request, context: Context, decision: Decision): Coverage {
  const { object, kind = kindOf(object, context.config) } = request;
  if (decision.notJudged) return 'budget';
  const { images } = context;
  if (isClusterScoped(kind)) {
    const pinned = kind === 'PinnedImageSet' && images ? setSubject(object).images : [];
    // A name without a host or a digest is never looked up, and a rule has already refused it.
    const asked = pinned.filter(({ reference }) => reference.host !== undefined && reference.digest !== undefined);
    return asked.every(({ name }) => images?.has(name)) ? 'judged' : 'images';
  }
  const pods = podsToJudge(request, context);
  // A custom workload may have no template, as when a Rollout refers to a Deployment.
  if (pods.length === 0) return kind && readPods(kind, object, context.config).length > 0 ? 'exempt' : 'kind';
  if (pods.some((pod) => hasUnknownClass(pod, context))) return 'class';
  const isRead = ({ containers, imageVolumes }: Pod): boolean =>
    [...containers, ...imageVolumes].every(
      ({ image, isNeverPulled }) => image === '' || isNeverPulled || images?.get(image)?.found,
    );
  if (images && !pods.every(isRead)) return 'images';
  const { namespace = namespaceOf(object) } = request;
  return pods.some((pod) => hasUnreadPrograms(pod, namespace, context)) ? 'programs' : 'judged';
}
