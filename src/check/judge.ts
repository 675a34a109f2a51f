// Judges the objects of the input against the cluster's state and each other.
import { resolve } from 'node:path';
import type { State } from '../gather/cluster/state.js';
import { kindOf, nameOf, namespaceOf } from '../kube/object.js';
import { POD_KINDS, classNameOf } from '../kube/pod.js';
import { decide, type Request } from '../policy/decide.js';
import type { Context } from '../policy/rule.js';
import type { Snapshot } from '../policy/view.js';
import { GAPS, coverageOf } from '../report/coverage.js';
import { describeIdentity, type Located, type Report } from '../report/report.js';
import { quote } from '../text/quote.js';
import type { InputManifest } from './input.js';
import { ClassDefinitions } from './nearer-class.js';

/** What applying a manifest would ask of the API server. */
export type Write = Request & { readonly manifest: InputManifest };

/** An object that the state already has is an update of it, unless the state was read from this very file. */
export function writeOf(manifest: InputManifest, state: State, namespace: string | undefined): Write {
  const { kind, object, file } = manifest;
  const old = state.get(kind, nameOf(object));
  const isItself = old?.file !== undefined && resolve(old.file) === resolve(file);
  return {
    manifest,
    kind,
    object,
    oldObject: isItself ? undefined : old?.object,
    namespace: POD_KINDS.includes(kind) ? (namespaceOf(object) ?? namespace) : undefined,
  };
}

class Judge {
  readonly #definitions: ClassDefinitions;
  readonly #knowsVersion: boolean;
  /** The notes about classes that have been made. Each is made once, at the first object that it concerns. */
  readonly #noted = new Set<string>();

  constructor(
    writes: readonly Write[],
    private readonly context: Context & { readonly view: Snapshot },
    private readonly report: Report,
  ) {
    this.#definitions = new ClassDefinitions(writes.map(({ manifest }) => manifest));
    const { kubernetesVersion, view } = context;
    this.#knowsVersion =
      kubernetesVersion !== undefined || [...view.nodes.values()].some((node) => node.kubeletVersion);
  }

  judge(write: Write): void {
    const { context, report } = this;
    const { manifest, namespace } = write;
    const { kind, object, file, overlay, lineOf } = manifest;
    const className = classNameOf(kind, object);
    this.#useNearest(kind === 'RuntimeClass' ? nameOf(object) : className, manifest);

    const decision = decide(write, context);
    const identity: Located = { kind, namespace, name: nameOf(object), file, overlay };
    for (const finding of decision.findings) report.add(finding, { ...identity, line: lineOf(finding.path) });
    const { allowed, patch } = decision;
    if (allowed && patch.length > 0) report.patches.push({ ...identity, line: lineOf([]), patch });

    if (!kindOf(object) && !this.#knowsVersion) {
      // Without the cluster's version, the rule api-removed is silent, yet no cluster since Kubernetes 1.16 takes this.
      const message = `Kubernetes has no ${quote(kind)} in ${quote(object.apiVersion)} since version 1.16. Write "apiVersion: apps/v1"`;
      report.errors.push({ file, line: lineOf(['apiVersion']), message });
    }

    const coverage = coverageOf(write, context, decision);
    // Finding a line parses the document again, so it is done only for an object that the report will list.
    report.tally(coverage, coverage in GAPS ? { ...identity, line: lineOf([]) } : identity);
    if (coverage === 'budget') {
      // Complexity must not be a way past the gate.
      const message = `${describeIdentity(identity)} is too complex to judge. Give it fewer affinity terms, tolerations or images`;
      report.errors.push({ file, line: lineOf([]), message });
    } else if (coverage === 'class' && !decision.findings.some(({ rule }) => rule === 'class-missing')) {
      this.#note(
        manifest,
        `the class ${quote(className)} is not defined, so its pods were not checked. Add its file, --state or --cluster`,
      );
    }
  }

  /** Puts the definition of the class that is nearest to the object into the view, for the rules to read. */
  #useNearest(className: string | undefined, manifest: InputManifest): void {
    const choice = className === undefined ? undefined : this.#definitions.nearest(className, manifest);
    if (className === undefined || !choice) return;
    this.context.view.classes.set(className, choice.runtimeClass);
    if (!choice.rival || manifest.kind === 'RuntimeClass') return;
    const placeOf = ({ file, lineOf }: InputManifest): string => `${file}:${lineOf([])}`;
    const [used, other] = [placeOf(choice.manifest), placeOf(choice.rival)];
    this.#note(
      manifest,
      `two different definitions of the class ${quote(className)} are equally near, so ${used} was used and not ${other}. To choose, --exclude one of them`,
    );
  }

  #note({ file, lineOf }: InputManifest, message: string): void {
    if (!this.#noted.has(message)) this.report.notes.push({ file, line: lineOf([]), message });
    this.#noted.add(message);
  }
}

export function judgeAll(
  writes: readonly Write[],
  context: Context & { readonly view: Snapshot },
  report: Report,
): void {
  const judge = new Judge(writes, context, report);
  for (const write of writes) judge.judge(write);
}
