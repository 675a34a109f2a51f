// Finds the smallest change that lets a pod run on the new fleet. Each change is tried on the pod before it is offered.
import type { JsonObject } from '../kube/json.js';
import { BUILD_ANNOTATION, BUILD_LABEL, ISOLATION_ANNOTATION } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import { readRuntimeClass, type RuntimeClass } from '../kube/runtime-class.js';
import { writtenToleration } from '../kube/taint.js';
import { hostBuild } from '../policy/needs/hosts.js';
import type { Context } from '../policy/rule.js';
import { classTarget } from '../policy/needs/class-target.js';
import { quote } from '../text/quote.js';
import { labelOf, type Build } from '../windows/releases.js';
import { isolationOf } from '../windows/target.js';
import { readWords } from '../windows/words.js';
import { osOf, releaseName } from './change.js';
import type { Fleet } from './fleet.js';
import { withChanges, describeFieldChange, type FieldChange, type Locate } from './field-change.js';
import { PodOnFleet, type Images } from './pod-on-fleet.js';
import { changesToNarrow, changesToReach } from './steer.js';

const CLASS_NAME = ['spec', 'runtimeClassName'];
/** A node uses one of these for a pod without a class, so such a class can be dropped at no loss. */
const DEFAULT_HANDLERS = new Set(['runhcs-wcow-process', 'runc', 'crun', 'docker']);
/** How many kinds of node are tried as a pod's new home. */
const MOST_DESTINATIONS = 24;

export interface Fix {
  /** A RuntimeClass to create first. */
  readonly creates?: JsonObject;
  readonly changes: readonly FieldChange[];
  /** The handler that the pod loses with its class. */
  readonly drops?: string | undefined;
  /** It leaves the pod only nodes that the fleet has today, which may have no room for it. */
  readonly missesNewNodes?: boolean;
}

/** A pod that does not run on the new fleet as it is. */
export interface DisplacedPod {
  /** The pod on the present fleet. */
  readonly today: PodOnFleet;
  readonly fleet: Fleet;
  readonly images: Images | undefined;
  /** Says which nodes are worth leading it to. */
  readonly isWanted: (node: Node) => boolean;
}

/** The pod takes over the class's selector and tolerations, so that it keeps to the same nodes. */
function withoutClass({ scheduling, handler }: RuntimeClass, { pod }: PodOnFleet): Fix {
  const selector = [...scheduling.nodeSelector].filter(([key]) => !pod.scheduling.nodeSelector.has(key));
  return {
    drops: DEFAULT_HANDLERS.has(handler) ? undefined : handler,
    changes: [
      { verb: 'remove', path: CLASS_NAME },
      ...selector.map(([key, value]): FieldChange => ({ verb: 'set', path: ['spec', 'nodeSelector', key], value })),
      ...scheduling.tolerations.map((item): FieldChange => ({
        verb: 'add',
        path: ['spec', 'tolerations'],
        value: writtenToleration(item),
      })),
    ],
  };
}

/** A copy of the class for hosts of another build. Under Hyper-V the guest's build stays as it is. */
function classFor(build: Build, original: RuntimeClass, destination: Node, { before }: Fleet): Fix[] {
  const { releases } = before.config.windows;
  const { handler, scheduling } = original;
  const words = original.name.split('-');
  const stem = words.filter((word) => readWords(word, releases).build === undefined).join('-') || 'windows';
  const ofOriginal = classTarget(original, before.config);
  const isGuest = isolationOf(ofOriginal) === 'hyperv';
  const name = `${stem}-${isGuest ? 'on-' : ''}${releaseName(build)}`;
  if (before.view.classes.has(name)) return [];
  const labels = [...scheduling.nodeSelector.keys()].flatMap((key) => (destination.labels.has(key) ? key : []));
  const nodeSelector = Object.fromEntries([...labels, BUILD_LABEL].map((key) => [key, destination.labels.get(key)]));
  const guest = ofOriginal.build && { [BUILD_ANNOTATION]: labelOf(ofOriginal.build.value) };
  const annotations = isGuest ? { ...guest, [ISOLATION_ANNOTATION]: 'hyperv' } : undefined;
  const tolerations = scheduling.tolerations.length > 0 ? scheduling.tolerations.map(writtenToleration) : undefined;
  const creates = {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name, annotations },
    handler,
    overhead: original.overhead && { podFixed: Object.fromEntries(original.overhead) },
    scheduling: { nodeSelector, tolerations },
  };
  return [{ creates, changes: [{ verb: 'set', path: CLASS_NAME, value: name }] }];
}

/** The choices of class, in the order in which they are preferred. A class is never edited, since others may need it. */
function* classChoices(destination: Node, { today, fleet }: DisplacedPod): Generator<Fix> {
  const { runtimeClass } = today.subject;
  const { classes } = fleet.after.view;
  const isRetired = runtimeClass && !classes.has(runtimeClass.name);
  if (!isRetired) yield { changes: [] };
  if (!runtimeClass) return;
  for (const { name, handler } of classes.values()) {
    if (handler === runtimeClass.handler && name !== runtimeClass.name) {
      yield { changes: [{ verb: 'set', path: CLASS_NAME, value: name }] };
    }
  }
  const build = hostBuild(destination, fleet.after.config.windows.releases);
  const changesNodes = [...fleet.change.retire, ...fleet.change.add].some((platform) => osOf(platform) === 'windows');
  if (build !== undefined && changesNodes) yield* classFor(build, runtimeClass, destination, fleet);
  if (isRetired) yield withoutClass(runtimeClass, today);
}

function contextWith({ creates }: Fix, { after }: Fleet): Context {
  if (!creates) return after;
  const created = readRuntimeClass(creates);
  return { ...after, view: { ...after.view, classes: new Map(after.view.classes).set(created.name, created) } };
}

/** Of two changes of one field, the later is the one that counts. */
function merged(changes: readonly FieldChange[]): FieldChange[] {
  return [
    ...new Map(changes.map((change) => [change.verb === 'add' ? change : change.path.join('\n'), change])).values(),
  ];
}

/** Undefined where the pod would still not run with this class on nodes like the destination. */
function tryFix(choice: Fix, destination: Node, { today, fleet, images, isWanted }: DisplacedPod): Fix | undefined {
  const context = contextWith(choice, fleet);
  let { changes } = choice;
  let onFleet = new PodOnFleet(withChanges(today.object, changes), context, images);
  if (!onFleet.runsOn(destination)) return undefined;
  for (const step of [changesToReach, changesToNarrow]) {
    const more = step(destination, onFleet, fleet);
    if (more.length === 0) continue;
    changes = merged([...changes, ...more]);
    onFleet = new PodOnFleet(withChanges(today.object, changes), context, images);
  }
  const { pod, subject, isSound, landing } = onFleet;
  const clashes = [...pod.scheduling.nodeSelector.keys()].some((key) => subject.clash(key) !== undefined);
  const works = isSound && landing.some(isWanted) && !clashes && (onFleet.isAdmitted || !today.isAdmitted);
  const missesNewNodes = fleet.added.some(({ os }) => os === destination.os) && !landing.some(fleet.isNew);
  return works ? { ...choice, changes, missesNewNodes } : undefined;
}

/** Losing a handler is the last resort. Otherwise fewer steps are better, and using the added nodes is worth one more. */
function costOf({ creates, changes, drops, missesNewNodes }: Fix): number {
  return changes.length + (creates ? 1 : 0) + (missesNewNodes ? 1.5 : 0) + (drops === undefined ? 0 : 100);
}

/** `destinations` has the most fitting nodes first, and so decides between fixes of equal cost. */
export function findFix(displaced: DisplacedPod, destinations: readonly Node[]): Fix | undefined {
  let best: Fix | undefined;
  for (const destination of destinations.slice(0, MOST_DESTINATIONS)) {
    for (const choice of classChoices(destination, displaced)) {
      if (best && costOf(best) <= Math.max(1, costOf(choice))) continue;
      const fix = tryFix(choice, destination, displaced);
      if (fix && (!best || costOf(fix) < costOf(best))) best = fix;
    }
  }
  return best;
}

export function describeFix({ creates, changes, drops }: Fix, locate: Locate): string[] {
  return [
    ...(creates ? [`Create the RuntimeClass ${JSON.stringify(creates)}.`] : []),
    ...changes.map((change) => describeFieldChange(change, locate)),
    ...(drops === undefined
      ? []
      : [`Its pods then use the node's default runtime, so keep the class if they need the handler ${quote(drops)}.`]),
  ];
}
