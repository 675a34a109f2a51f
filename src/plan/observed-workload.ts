// What the plan keeps of each workload while its pods stream past.
import { isRunning, namesItsNode, shapeOf } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { asLabels, asName, asObject, type JsonObject } from '../kube/json.js';
import { ARCH_LABEL, PLACEMENT_ANNOTATION } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import { readPods, type Pod } from '../kube/pod.js';
import { TERMS_PATH } from '../kube/scheduling.js';
import { writtenToleration } from '../kube/taint.js';
import { removeFromTerms } from '../policy/patch/terms.js';
import { authoredOf } from '../policy/patch/unplace.js';
import type { Context } from '../policy/rule.js';
import type { Identity } from '../report/report.js';
import type { Fleet } from './fleet.js';
import { withChanges, type FieldChange } from './field-change.js';
import { podOf } from './pod-on-fleet.js';

/** A stored pod as it was submitted: without what its RuntimeClass and our placement added to it. */
function asSubmitted(shape: JsonObject, { view }: Context): JsonObject {
  const pod = podOf(shape);
  const ofClass = view.classes.get(pod.className ?? '')?.scheduling.nodeSelector;
  const { scheduling, terms: withExclusions, exclusions } = authoredOf(pod, undefined);
  const terms = exclusions.length > 0 ? removeFromTerms(withExclusions, exclusions) : withExclusions;
  const own = [...scheduling.nodeSelector].filter(([key]) => !ofClass?.has(key));
  const tolerations = scheduling.tolerations.map(writtenToleration);
  const affinity: FieldChange = terms
    ? { verb: 'set', path: ['spec', ...TERMS_PATH], value: terms }
    : { verb: 'remove', path: ['spec', 'affinity'] };
  return withChanges(shape, [
    { verb: 'remove', path: ['metadata', 'annotations', PLACEMENT_ANNOTATION] },
    { verb: 'remove', path: ['spec', 'overhead'] },
    { verb: 'set', path: ['spec', 'nodeSelector'], value: own.length > 0 ? Object.fromEntries(own) : undefined },
    { verb: 'set', path: ['spec', 'tolerations'], value: tolerations.length > 0 ? tolerations : undefined },
    affinity,
  ]);
}

/** A pod as its workload would create it. */
export interface ObservedTemplate {
  /** The pod, as far as placement reads it. */
  readonly pod: JsonObject;
  /** The template as the workload has it, in the same form. Undefined where only pods were seen. */
  readonly written: Pod | undefined;
  /** The pod is a stored one that differs from that template. */
  readonly differs: boolean;
}

export class ObservedWorkload {
  hasPodsOnRetired = false;
  /** Shapes are kept as JSON text, which is compact and shows at once whether a pod is like an earlier one. */
  #templates: (Pick<Pod, 'path' | 'isBare'> & { text: string })[] = [];
  /** Each shape of pod, with one node of each kind on which such a pod is running. */
  readonly #pods = new Map<string, Node[]>();

  constructor(
    readonly workload: Identity,
    private readonly fleet: Fleet,
  ) {}

  /** An object without a template, such as a Rollout that refers to a Deployment, makes no pods of its own. */
  get isEmpty(): boolean {
    return this.#templates.length === 0 && this.#pods.size === 0;
  }

  add({ kind, object }: Member): void {
    const { config, view, programs } = this.fleet.before;
    const shapeIn = (pod: JsonObject): ReturnType<typeof shapeOf> => shapeOf(pod, config, programs !== undefined);
    if (kind !== 'Pod') {
      // Kinds of two groups may have one name, and so share an identity.
      for (const { path, isBare, template, spec } of readPods(kind, object, config)) {
        this.#templates.push({ path, isBare, text: this.#textOf(shapeIn(template), spec.nodeName) });
      }
      return;
    }
    const shape = shapeIn(object);
    // A DaemonSet's controller gives each pod an affinity for its own node.
    if (this.workload.kind === 'DaemonSet') shape.spec = { ...shape.spec, affinity: undefined };
    const { nodeName } = asObject(object.spec);
    const isPinned = this.#templates.length === 0 && this.workload.kind !== 'DaemonSet' && namesItsNode(object);
    const text = this.#textOf(shape, isPinned ? nodeName : undefined);
    const hosts = this.#pods.get(text) ?? [];
    this.#pods.set(text, hosts);
    const node = view.nodes.get(asName(nodeName) ?? '');
    if (!node) return;
    this.hasPodsOnRetired ||= this.fleet.isRetired(node);
    const isAlike = ({ os, build, labels }: Node): boolean =>
      os === node.os && build === node.build && labels.get(ARCH_LABEL) === node.labels.get(ARCH_LABEL);
    if (isRunning(object) && !hosts.some(isAlike)) hosts.push(node);
  }

  /** Each template, then each kind of pod that differs from them all, and the nodes on which each image is running. */
  read(): { templates: ObservedTemplate[]; hosts: Map<string, Node[]> } {
    const written = this.#templates.map(({ text, ...place }) => ({ ...podOf(asObject(JSON.parse(text))), ...place }));
    const templates = written.map((each): ObservedTemplate => ({ pod: each.template, written: each, differs: false }));
    const hosts = new Map<string, Node[]>();
    for (const [text, nodes] of this.#pods) {
      const stored = asObject(JSON.parse(text));
      const images = podOf(stored).containers.map(({ image }) => image);
      for (const image of images) hosts.set(image, [...(hosts.get(image) ?? []), ...nodes]);
      const pod = podOf(asSubmitted(stored, this.fleet.before));
      const origin =
        written.find(({ containers }) => containers.every(({ image }) => images.includes(image))) ?? written[0];
      if (!origin)
        templates.push({ pod: pod.template, written: this.workload.kind === 'Pod' ? pod : undefined, differs: false });
      else if (written.every((template) => differs(pod, template))) {
        const { affinity, nodeName } = origin.spec;
        templates.push({
          pod: { ...pod.template, spec: { ...pod.spec, affinity, nodeName } },
          written: origin,
          differs: true,
        });
      }
    }
    return { templates, hosts };
  }

  #textOf({ metadata, spec }: ReturnType<typeof shapeOf>, nodeName: unknown): string {
    const { kind, namespace } = this.workload;
    const ownerReferences = kind === 'DaemonSet' ? [{ kind }] : undefined;
    return JSON.stringify({ metadata: { ...metadata, namespace, ownerReferences }, spec: { ...spec, nodeName } });
  }
}

/** The pod has an image, a class, a selector or a toleration that its template lacks, as when a webhook adds one. */
function differs(pod: Pod, original: Pod): boolean {
  const images = new Set(original.containers.map(({ image }) => image));
  const tolerated = new Set(original.scheduling.tolerations.map(({ key }) => key));
  return (
    pod.className !== original.className ||
    pod.containers.some(({ image }) => !images.has(image)) ||
    [...asLabels(pod.spec.nodeSelector)].some(([key, value]) => original.scheduling.nodeSelector.get(key) !== value) ||
    pod.scheduling.tolerations.some(({ key }) => !tolerated.has(key) && !key.startsWith('node.kubernetes.io/'))
  );
}
