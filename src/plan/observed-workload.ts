// What the plan keeps of each workload while its pods stream past.
import { isRunning, namesItsNode, shapeOf } from '../gather/cluster/pod-shape.js';
import type { Member } from '../gather/cluster/workloads.js';
import { asLabels, asName, asObject, at, type JsonObject } from '../kube/json.js';
import { ARCH_LABEL, PLACEMENT_ANNOTATION } from '../kube/names.js';
import type { Node } from '../kube/node.js';
import type { Path } from '../kube/path.js';
import { readPod } from '../kube/pod.js';
import { TERMS_PATH } from '../kube/scheduling.js';
import { authoredOf } from '../policy/patch/unplace.js';
import type { Context } from '../policy/rule.js';
import type { Identity } from '../report/report.js';
import type { Fleet } from './change.js';
import { withChanges, type FieldChange } from './field-change.js';
import { podOf } from './pod-on-fleet.js';

/** A stored pod as it was submitted: without what its RuntimeClass and our placement added to it. */
function asSubmitted(shape: JsonObject, { view }: Context): JsonObject {
  const pod = podOf(shape);
  const ofClass = view.classes.get(pod.className ?? '')?.scheduling.nodeSelector;
  const { scheduling, terms } = authoredOf(pod, undefined);
  const own = [...scheduling.nodeSelector].filter(([key]) => !ofClass?.has(key));
  const affinity: FieldChange = terms
    ? { verb: 'set', path: ['spec', ...TERMS_PATH], value: terms }
    : { verb: 'remove', path: ['spec', 'affinity'] };
  return withChanges(shape, [
    { verb: 'remove', path: ['metadata', 'annotations', PLACEMENT_ANNOTATION] },
    { verb: 'remove', path: ['spec', 'overhead'] },
    { verb: 'set', path: ['spec', 'nodeSelector'], value: Object.fromEntries(own) },
    affinity,
  ]);
}

export class ObservedWorkload {
  /** The path from the workload to its pod template. It is empty where only pods were seen. */
  base: Path = [];
  hasPodsOnRetired = false;
  /** Shapes are kept as JSON text, which is compact and shows at once whether a pod is like an earlier one. */
  #template: string | undefined;
  /** Each shape of pod, with one node of each kind on which such a pod is running. */
  readonly #pods = new Map<string, Node[]>();

  constructor(
    readonly workload: Identity,
    private readonly fleet: Fleet,
  ) {}

  add({ kind, object }: Member): void {
    const { config, view } = this.fleet.before;
    if (kind !== 'Pod') {
      this.base = readPod(kind, object)?.path ?? [];
      const template = asObject(at(object, this.base.map(String)));
      this.#template = this.#textOf(shapeOf(template, config), asObject(template.spec).nodeName);
      return;
    }
    const shape = shapeOf(object, config);
    // A DaemonSet's controller gives each pod an affinity for its own node.
    if (this.workload.kind === 'DaemonSet') shape.spec = { ...shape.spec, affinity: undefined };
    const { nodeName } = asObject(object.spec);
    const isPinned = this.#template === undefined && this.workload.kind !== 'DaemonSet' && namesItsNode(object);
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

  /** The template, if one was read, and each kind of pod that differs from it, all as they would be created. */
  read(): { template: JsonObject | undefined; pods: JsonObject[]; hosts: Map<string, Node[]> } {
    const template = this.#template === undefined ? undefined : asObject(JSON.parse(this.#template));
    const hosts = new Map<string, Node[]>();
    const pods: JsonObject[] = [];
    for (const [text, nodes] of this.#pods) {
      const stored = asObject(JSON.parse(text));
      for (const { image } of podOf(stored).containers) hosts.set(image, [...(hosts.get(image) ?? []), ...nodes]);
      const pod = asSubmitted(stored, this.fleet.before);
      if (!template) pods.push(pod);
      else if (differs(pod, template)) {
        const { affinity, nodeName } = asObject(template.spec);
        pods.push({ ...pod, spec: { ...asObject(pod.spec), affinity, nodeName } });
      }
    }
    return { template, pods, hosts };
  }

  #textOf({ metadata, spec }: ReturnType<typeof shapeOf>, nodeName: unknown): string {
    const { kind, namespace } = this.workload;
    const ownerReferences = kind === 'DaemonSet' ? [{ kind }] : undefined;
    return JSON.stringify({ metadata: { ...metadata, namespace, ownerReferences }, spec: { ...spec, nodeName } });
  }
}

/** The pod has an image, a class, a selector or a toleration that its template lacks, as when a webhook adds one. */
function differs(object: JsonObject, template: JsonObject): boolean {
  const [pod, original] = [podOf(object), podOf(template)];
  const images = new Set(original.containers.map(({ image }) => image));
  const tolerated = new Set(original.scheduling.tolerations.map(({ key }) => key));
  return (
    pod.className !== original.className ||
    pod.containers.some(({ image }) => !images.has(image)) ||
    [...asLabels(pod.spec.nodeSelector)].some(([key, value]) => original.scheduling.nodeSelector.get(key) !== value) ||
    pod.scheduling.tolerations.some(({ key }) => !tolerated.has(key) && !key.startsWith('node.kubernetes.io/'))
  );
}
