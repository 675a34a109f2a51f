import { expand, formatImage, formatName, splitReference } from '../../../images/reference.js';
import { pointerTo, type Edit } from '../../../kube/edit.js';
import { asList, asName, asObject } from '../../../kube/json.js';
import { ALLOW_ANNOTATION, OS_LABEL } from '../../../kube/names.js';
import type { Path } from '../../../kube/path.js';
import type { Container, Pod } from '../../../kube/pod.js';
import { listed, printable, quote } from '../../../text/quote.js';
import type { Context, Fault, Rule } from '../../rule.js';
import type { PodSubject } from '../../subjects/pod.js';
import { lacking, pinHoldersAmong, type PinHolders } from '../../subjects/set-coverage.js';

/** A field to set, from which both the edit and the sentence are made. */
interface Assignment {
  readonly op: 'add' | 'replace';
  readonly path: Path;
  readonly value: string;
}

/** A value to paste is never clipped. */
function describe(assignments: readonly Assignment[]): string {
  return `Set ${assignments.map(({ path, value }) => `${String(path.at(-1))} to "${printable(value)}"`).join(' and ')}`;
}

function editsOf(assignments: readonly Assignment[]): Edit[] {
  return assignments.map(({ op, path, value }) => ({ op, path: pointerTo(path), value }));
}

/**
 * The change that a pull policy of Always needs. That policy is also the default for the tag `latest`, and a workload
 * in the cluster keeps it when its image changes.
 */
function policyChange({ spec }: Pod, { path }: Container, tag: string | undefined): Assignment | undefined {
  const [, list = '', index = 0] = path;
  const item = asObject(asList(spec[list])[Number(index)]);
  const [holder, key] = list === 'volumes' ? [asObject(item.image), 'pullPolicy'] : [item, 'imagePullPolicy'];
  const isAlways = holder[key] === 'Always' || (asName(holder[key]) === undefined && tag === 'latest');
  if (!isAlways) return undefined;
  return { op: key in holder ? 'replace' : 'add', path: [...path.slice(0, -1), key], value: 'IfNotPresent' };
}

/** Says which nodes do not pull an image, and how to pin it for them. */
function unpinned(without: readonly PinHolders[], { view }: Context): string {
  if (!view.imageSets) return 'is in no known PinnedImageSet. Give the sets as files, or with --cluster';
  const pools = [...new Set(without.flatMap(({ pools }) => pools?.[0] ?? []))].sort();
  const where =
    pools.length > 0
      ? `that the pool${pools.length === 1 ? '' : 's'} ${listed(pools)} take${pools.length === 1 ? 's' : ''}`
      : 'that its nodes pull';
  return `is in no set ${where}. Pin it with \`runtimefit pin\``;
}

function faultOf(pod: Pod, container: Container, holders: readonly PinHolders[], context: Context): Fault | undefined {
  const { image: value, path } = container;
  const image = expand(splitReference(value));
  const policy = policyChange(pod, container, image.tag);
  const tagged = formatImage({ ...image, digest: undefined });
  const recorded = (image.tag !== undefined && context.pinnedTags?.get(tagged)) || [];
  const [pinned, rival] = recorded.filter((name) => lacking(name, holders).length === 0);
  // The tag stays beside the digest. CRI-O ignores it there, and `pin` records it again.
  const byDigest = (name: string): Assignment[] => [
    { op: 'replace', path, value: tagged + name.slice(formatName(image).length) },
    ...(policy ? [policy] : []),
  ];
  const fault = (words: string, name = value): Fault => ({ path, value, message: `${quote(name)} ${words}` });

  if (image.digest === undefined) {
    // A set pulls by digest, which gives the image no tag on the node: see resolveImage in containers/image.
    const harm = 'is named by a tag, and a node finds a pinned image only by its digest';
    if (pinned === undefined)
      return fault(`${harm}. Pin it for the pod's nodes with \`runtimefit pin\`, and name that digest`);
    if (rival !== undefined)
      return fault(`${harm}. The sets have several for that tag. Name one, or run \`runtimefit pin --update\``);
    return { ...fault(`${harm}. ${describe(byDigest(pinned))}`), edits: editsOf(byDigest(pinned)) };
  }
  const without = lacking(formatImage(image), holders);
  if (without.length > 0) {
    if (pinned === undefined) return fault(unpinned(without, context));
    // Either the pod or the set is out of date, so there is no edit.
    return fault(`is pinned with another digest. ${describe(byDigest(pinned))}, or pin this digest`, tagged);
  }
  return (
    policy && {
      ...fault(`has the pull policy Always, so each start asks the registry. ${describe([policy])}`),
      path: policy.path,
      edits: editsOf([policy]),
    }
  );
}

function runsOnWindows(subject: PodSubject): boolean {
  const groups = subject.fitting();
  if (groups.length === 0) return subject.placement.scheduling.nodeSelector.get(OS_LABEL) === 'windows';
  return groups.every(({ sample }) => sample.os === 'windows');
}

export const podNeedsRegistry: Rule<PodSubject> = {
  id: 'pod-needs-registry',
  defaultAction: 'off',
  summary: 'The pod cannot start from the images that its nodes have pinned. The webhook does not run this rule.',
  *check(subject, context) {
    const { pod } = subject;
    if (runsOnWindows(subject)) {
      const message = `the pod runs on Windows, where OpenShift pins no image. Pull its images ahead of time with a DaemonSet, and add pod-needs-registry to its ${ALLOW_ANNOTATION} annotation`;
      yield { path: ['spec'], value: 'windows', message };
      return;
    }
    const holders = pinHoldersAmong(subject.fitting(), context.view);
    for (const container of [...pod.containers, ...pod.imageVolumes]) {
      const fault = container.image.trim() !== '' && faultOf(pod, container, holders, context);
      if (fault) yield fault;
    }
  },
};
