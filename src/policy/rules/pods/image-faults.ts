// What `image-platform` and `image-tag-mismatch` share. They differ only in whether a manifest or a tag is the evidence.
import { isIndex } from '../../../images/facts.js';
import { describePlatform, isWasm } from '../../../images/platform.js';
import { describeGroups, type NodeGroup } from '../../../kube/node-group.js';
import { listed, quote } from '../../../text/quote.js';
import { isolationOf } from '../../../windows/target.js';
import { mismatchOn } from '../../needs/images.js';
import { describeImage, type KnownImage } from '../../needs/inability.js';
import { hostOf } from '../../needs/hosts.js';
import { placementFix } from '../../patch/manifest-fix.js';
import { admittedBy, reachable } from '../../placement/placement.js';
import type { Context, Fault } from '../../rule.js';
import { platformOf } from '../../needs/class-target.js';
import type { PodSubject } from '../../subjects/pod.js';
import { classThatRuns } from './class-that-runs.js';
import { isMislabelled } from './image-binary-mismatch.js';

/** The cost of writing a finding, in the budget's steps. */
const STEPS_PER_FAULT = 300;

/** The nodes, among those that the pod can land on, where one image fails. */
interface Failure {
  readonly groups: NodeGroup[];
  /** Each of them could run the image, and only its index keeps it from them. */
  isOnlyIndex: boolean;
  /** Some of them differ from the image only in their architecture. */
  mayEmulate: boolean;
}

type Verdict = Pick<Fault, 'message' | 'uncertain' | 'edits'>;

const WASM_IN_INDEX: Verdict = {
  message:
    "and a node picks from an index by its own platform, so it never pulls the WebAssembly entry. Name that entry's digest, or push the module as a single manifest",
  uncertain: true,
};

function failuresOf(subject: PodSubject, { config }: Context): Map<KnownImage, Failure> {
  const failures = new Map<KnownImage, Failure>();
  for (const group of subject.fitting()) {
    const inabilities = subject.needs.imageInabilities(hostOf(group.sample, config.windows.releases));
    subject.budget.spend(2 * inabilities.length);
    for (const { image, mismatch } of inabilities) {
      const failure = failures.get(image) ?? { groups: [], isOnlyIndex: true, mayEmulate: false };
      failure.groups.push(group);
      failure.isOnlyIndex &&= mismatch === 'index';
      failure.mayEmulate ||= mismatch === 'architecture';
      failures.set(image, failure);
    }
  }
  return failures;
}

function remake(image: KnownImage, platform: string): string {
  return image.source === 'tag' ? `switch to a tag for ${platform}` : `rebuild it for ${platform}`;
}

/** The image does not suit what the class says, or what the pod's nodeSelector says where no node is known to compare. */
function againstRequest(
  image: KnownImage,
  failure: Failure | undefined,
  subject: PodSubject,
  context: Context,
): Verdict | undefined {
  const { target, scheduling, needs, runtimeClass } = subject;
  const hasNodes = subject.fitting().length > 0;
  const asked = needs.askedOs[0]?.value;
  const requested = platformOf(target, scheduling, context.config);
  const platform = { ...requested, os: requested.os ?? asked, runsWasm: needs.runsWasm };
  const facts = image.source === 'image' && needs.runsWasm ? image.facts : undefined;
  if (facts && isIndex(facts) && facts.variants.some(isWasm) && (failure || facts.variants.every(isWasm)))
    return WASM_IN_INDEX;
  const mismatch = subject.node ? undefined : mismatchOn(platform, image);
  const isOfClass =
    mismatch === 'os' ? target.containerOs?.declared : mismatch === 'build' && target.build !== undefined;
  // The kubelet rejects a pod that names another OS than its own, so such an image fails even on a node that could run it.
  const isOfSpec = mismatch === 'os' && asked !== undefined && asked === platform.os;
  if (!mismatch || (hasNodes && !isOfClass && !isOfSpec)) return undefined;
  if (platform.os === undefined && mismatch === 'os')
    return {
      message: "and only a WebAssembly runtime can start it. Set runtimeClassName to such a runtime's class",
      uncertain: true,
    };

  const blamed = isOfSpec && !isOfClass ? undefined : runtimeClass;
  const other = blamed && classThatRuns(image, subject, context);
  const hasNodeLeft = hasNodes && (failure?.groups.length ?? 0) < subject.fitting().length;
  const described = describePlatform(platform);
  const harm = !blamed
    ? `but the pod asks for ${described}`
    : hasNodeLeft
      ? `but the class ${quote(blamed.name)} is for ${described}`
      : `so it cannot start under ${quote(blamed.name)}`;
  const first =
    other === undefined
      ? blamed
        ? 'Use another class'
        : 'Change what the pod asks for'
      : `Use the class ${quote(other)}`;
  const isAssumed =
    mismatch === 'build' &&
    ((target.build !== undefined && !target.build.declared) || isolationOf(target) === 'hyperv');
  return {
    message: `${harm}. ${first}, or ${remake(image, described)}`,
    uncertain: isAssumed || target.containerOs?.declared === false,
  };
}

function platformsOf(groups: readonly NodeGroup[], { needs }: PodSubject, { config }: Context): string[] {
  const hosts = new Map(
    groups.map(({ sample }) => hostOf(sample, config.windows.releases)).map((host) => [JSON.stringify(host), host]),
  );
  return [...new Set([...hosts.values()].map((host) => describePlatform(needs.platformOn(host))))];
}

function againstNodes(
  image: KnownImage,
  { groups, isOnlyIndex, mayEmulate }: Failure,
  subject: PodSubject,
  context: Context,
): Verdict {
  const { pod, advice, node, passage } = subject;
  // Of the nodes that fail, the ones worth building for are those that the advice leaves to the pod.
  const left = node ? groups : advice.additions.reduce(admittedBy, groups);
  const platforms = listed(platformsOf(left.length > 0 ? left : groups, subject, context), 2);
  if (isOnlyIndex) {
    const message = `and containerd picks from an index by the host's build, so a ${platforms} host is unlikely to pull it. Name the digest or tag of the one Windows image instead`;
    return { message, uncertain: true };
  }
  const uncertain = isolationOf(subject.target) === 'hyperv';
  const unless = mayEmulate ? ', except by emulation' : '';
  if (node)
    return {
      message: `so it cannot start on the node ${quote(node.name)}${unless}. Create the pod again with a nodeSelector for nodes that can run it, or ${remake(image, platforms)}`,
      uncertain,
    };
  // Pools alone never show that a pod has no node.
  const isEveryNode = groups.length === subject.fitting().length && context.view.nodes.size > 0;
  if (isEveryNode && (left.length > 0 || reachable(advice).length === 0)) {
    const other = subject.runtimeClass && classThatRuns(image, subject, context);
    const first = other === undefined ? 'Give the pod a node that can run it' : `Use the class ${quote(other)}`;
    return {
      message: `so it cannot start on any node that the pod can reach${unless}. ${first}, or ${remake(image, platforms)}`,
      uncertain,
    };
  }
  const harm = `so it cannot start on ${describeGroups(groups, 'node', 2, ' that the pod can reach')}`;
  if (left.length > 0)
    return { message: `${harm}. Keep the pod off them with a nodeSelector, or ${remake(image, platforms)}`, uncertain };
  // /mutate would have added these lines, had the registry answered in time. A slow registry must not refuse a pod.
  const { lines, edits } = placementFix(pod, subject.adviceForManifest());
  return { message: `${harm}. Add ${lines}`, edits, uncertain: uncertain || passage.isFinal };
}

/** One fault for each image of this kind of evidence that fails somewhere. */
export function* imageFaults(source: KnownImage['source'], subject: PodSubject, context: Context): Generator<Fault> {
  const images = subject.needs.images.filter((image) => image.source === source);
  const failures = images.length > 0 ? failuresOf(subject, context) : undefined;
  for (const image of images) {
    if (context.programs && isMislabelled(image.container.image, subject, context)) continue;
    const failure = failures?.get(image);
    const verdict =
      againstRequest(image, failure, subject, context) ?? (failure && againstNodes(image, failure, subject, context));
    if (!verdict) continue;
    subject.budget.spend(STEPS_PER_FAULT + 20 * (failure?.groups.length ?? 0));
    const { image: name, path } = image.container;
    const message = `${quote(name)} is ${describeImage(image)}, ${verdict.message}`;
    yield {
      path,
      value: name,
      message,
      cause: message,
      edits: verdict.edits,
      uncertain: image.source === 'tag' || image.facts.isStale === true || verdict.uncertain,
    };
  }
}
