// Judges the objects of the input against the cluster's state and each other.
import { resolve } from 'node:path';
import type { State } from '../gather/cluster/state.js';
import { asText } from '../kube/json.js';
import { holdsPods } from '../kube/kinds.js';
import { nameOf } from '../kube/object.js';
import { decide, decideUnread, hasUnknownClass, podsToJudge, type Decision, type Request } from '../policy/decide.js';
import type { Context } from '../policy/rule.js';
import type { Snapshot } from '../policy/view.js';
import { GAPS, coverageOf } from '../report/coverage.js';
import { describeIdentity, type Located, type Report } from '../report/report.js';
import { qualifiedKindOf, valueAt } from '../report/unread.js';
import { quote } from '../text/quote.js';
import { namespaceIn, type InputManifest, type InputObject, type UnreadObject } from './batch.js';
import { ClassDefinitions } from './nearer-class.js';
import { withoutSecrets } from './secrets.js';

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
    namespace: holdsPods(kind) ? (namespaceIn(manifest) ?? namespace) : undefined,
    owner: manifest.release?.object,
  };
}

function locate(item: InputObject, namespace: string | undefined): Located {
  const { object, file, overlay, release, secrets } = item;
  return {
    kind: asText(object.kind),
    namespace: namespace && withoutSecrets(namespace, secrets),
    name: withoutSecrets(nameOf(object), secrets),
    file,
    overlay,
    ...(release && { release: describeIdentity(locate(release, namespaceIn(release))) }),
  };
}

class Judge {
  readonly #definitions: ClassDefinitions;
  /** The notes about classes that have been made. Each is made once, at the first object that it concerns. */
  readonly #noted = new Set<string>();

  constructor(
    writes: readonly Write[],
    private readonly context: Context & { readonly view: Snapshot },
    private readonly report: Report,
  ) {
    this.#definitions = new ClassDefinitions(writes.map(({ manifest }) => manifest));
  }

  judge(write: Write): void {
    const { context, report } = this;
    const { manifest, namespace } = write;
    const { kind, object, file, lineOf } = manifest;
    const pods = podsToJudge(write, context);
    if (kind === 'RuntimeClass') this.#useNearest(nameOf(object), manifest);
    for (const { className } of pods) if (className !== undefined) this.#useNearest(className, manifest);

    const decision = decide(write, context);
    const identity = locate(manifest, namespace);
    this.#addFindings(decision, manifest, identity);
    const { allowed, patches = [{ path: [], patch: decision.patch }] } = decision;
    for (const { path, patch } of allowed ? patches : []) {
      if (patch.length > 0) report.patches.push({ ...identity, line: lineOf(path), patch });
    }

    const coverage = coverageOf(write, context, decision);
    if (coverage === 'kind') {
      report.skipKind(qualifiedKindOf(object));
      return;
    }
    // Finding a line parses the document again, so it is done only for an object that the report will list.
    report.tally(coverage, coverage in GAPS ? { ...identity, line: lineOf([]) } : identity);
    if (coverage === 'budget') {
      // Complexity must not be a way past the gate.
      const message = `${describeIdentity(identity)} is too complex to judge. Give it fewer affinity terms, tolerations or images`;
      report.errors.push({ file, line: lineOf([]), message });
    } else if (coverage === 'class' && !decision.findings.some(({ rule }) => rule === 'class-missing')) {
      for (const { className } of pods.filter((pod) => hasUnknownClass(pod, context))) {
        this.#note(
          manifest,
          `the class ${quote(className)} is not defined, so its pods were not checked. Add its file, --state or --cluster`,
        );
      }
    }
  }

  judgeUnread(item: UnreadObject): void {
    const { context, report } = this;
    const identity = locate(item, namespaceIn(item));
    const decision = decideUnread({ object: item.object, owner: item.release?.object }, item, context);
    this.#addFindings(decision, item, identity);
    report.tally('unread', { ...identity, line: item.lineOf([]) });
  }

  #addFindings({ findings }: Decision, item: InputManifest | UnreadObject, identity: Located): void {
    const { object, lineOf, secrets } = item;
    for (const { edits: ownEdits, ...finding } of findings) {
      const { path } = finding;
      const faulty = secrets && finding.rule !== 'workload-unread' ? JSON.stringify(valueAt(object, path)) : undefined;
      const message = withoutSecrets(finding.message, secrets, faulty);
      // An edit may repeat the values around the faulty one.
      const edits = secrets?.length ? undefined : ownEdits;
      this.report.add(
        { ...finding, message, ...(edits && { edits }) },
        { ...identity, line: lineOf(path) },
        'kind' in item ? item : undefined,
      );
    }
  }

  /** Puts the definition of the class that is nearest to the object into the view, for the rules to read. */
  #useNearest(className: string, manifest: InputManifest): void {
    const choice = this.#definitions.nearest(className, manifest);
    if (!choice) return;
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
  unread: readonly UnreadObject[],
  context: Context & { readonly view: Snapshot },
  report: Report,
): void {
  const judge = new Judge(writes, context, report);
  for (const write of writes) judge.judge(write);
  for (const item of unread) judge.judgeUnread(item);
}
