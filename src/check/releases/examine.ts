// Follows each object of another kind to the pods that it makes, or says why they stay unread.
import { relative } from 'node:path';
import { dump } from 'js-yaml';
import { asText, type JsonObject } from '../../kube/json.js';
import { nameOf } from '../../kube/object.js';
import type { Path } from '../../kube/path.js';
import type { Document } from '../../manifests/yaml.js';
import type { UnreadWorkload } from '../../policy/subjects/unread.js';
import { fieldsIn, qualifiedKindOf, unreadPodsOf } from '../../report/unread.js';
import { quote } from '../../text/quote.js';
import { namespaceIn, type Batch, type InputObject, type Origin } from '../batch.js';
import type { Renderer } from '../render.js';
import { classesAmong, unreadKind } from '../unread.js';
import { application, applicationSet } from './argo.js';
import { helmRelease, kustomization } from './flux.js';
import { PIPE_IT, Unreadable, type Folder, type Installation, type Release } from './release.js';
import { ObjectIndex, ReleaseScope } from './scope.js';
import type { Repositories } from './tree.js';
import { knownValues } from './values.js';
import { WrittenValues } from './written-values.js';

const READERS = new Map<string, (object: JsonObject, scope: ReleaseScope) => Installation[]>([
  ['HelmRelease.helm.toolkit.fluxcd.io', helmRelease],
  ['Kustomization.kustomize.toolkit.fluxcd.io', kustomization],
  ['Application.argoproj.io', application],
  ['ApplicationSet.argoproj.io', applicationSet],
]);

/** A chart may make releases, which make more. These limits end a chart that would never stop. */
const DEEPEST = 5;
const MOST_NESTED = 2000;

/** The fields of a pod in which a variable's name would be judged as if it were the value. */
const SCHEDULING_FIELDS = new Set(['runtimeClassName', 'nodeSelector', 'nodeAffinity', 'tolerations', 'nodeName']);

interface Rendered {
  readonly documents: Document[];
  readonly origin: Origin;
}

/** What came of one thing that an object installs. */
interface Result extends Partial<UnreadWorkload> {
  readonly rendered?: Rendered;
}

function depthOf({ release }: InputObject): number {
  return release ? 1 + depthOf(release) : 0;
}

function refuseVariables(documents: readonly Document[]): void {
  for (const document of documents) {
    if (!('value' in document) || !document.text.includes('${')) continue;
    for (const { path, value } of fieldsIn(document.value)) {
      const field = asText(value).includes('${') && path.find((step) => SCHEDULING_FIELDS.has(String(step)));
      if (!field || !/^(?:spec|scheduling)$/.test(String(path[0]))) continue;
      const message = `a variable that is replaced later gives a pod its ${field}. Replace it first, as \`flux envsubst\` does`;
      throw new Unreadable('values-missing', message);
    }
  }
}

export class Examiner {
  readonly #index = new ObjectIndex();
  readonly #seen = new Set<string>();
  readonly #folders = new Map<string, Promise<boolean>>();
  #nested = 0;

  constructor(
    private readonly renderer: Renderer,
    private readonly repositories: Repositories,
    /** Says whether the manifests or the kustomization in a folder, given by its real path, are in the input. */
    private readonly isChecked: (folder: string) => Promise<boolean>,
  ) {}

  /** Sorts the batch's objects of other kinds, and then those that its releases add. */
  async examine(batch: Batch): Promise<void> {
    for (let items = batch.others.splice(0); items.length > 0; items = batch.others.splice(0)) {
      for (const item of items) this.#index.add(item);
      // Every program has ended before a failure is passed on, and the results are added in the order of the input.
      const settled = await Promise.allSettled(items.map((item) => this.#resultsOf(item, batch)));
      items.forEach((item, index) => {
        const outcome = settled[index];
        if (outcome?.status === 'rejected') throw outcome.reason;
        record(item, outcome?.value ?? [], batch);
      });
    }
  }

  async #resultsOf(item: InputObject, batch: Batch): Promise<Result[]> {
    const { object } = item;
    const read = READERS.get(qualifiedKindOf(object));
    if (!read) {
      const pods = unreadPodsOf(object);
      return pods
        ? [{ parts: [unreadKind(object, pods)], classes: classesAmong(new WrittenValues(item).under([])) }]
        : [];
    }
    // An Application of Applications often installs itself too.
    const identity = [item.home, qualifiedKindOf(object), namespaceIn(item), nameOf(object), object.spec];
    const key = dump(identity, { sortKeys: true, skipInvalid: true, noRefs: true });
    if (this.#seen.has(key)) return [];
    this.#seen.add(key);
    const scope = new ReleaseScope(item, this.#index, this.repositories);
    const results = await Promise.all(read(object, scope).map((each) => this.#install(item, each, batch)));
    for (const chart of scope.charts) batch.charts.set(chart, batch.charts.get(chart) ?? false);
    return results;
  }

  async #install(item: InputObject, installation: Installation, batch: Batch): Promise<Result> {
    const { path, valuesPath } = installation;
    let target: Release | Folder | undefined;
    try {
      target = await installation.read();
      if (!('chart' in target)) return await this.#folder(target);
      const rendered = await this.#render(item, target, installation);
      if ('folder' in target.chart) batch.charts.set(target.chart.folder, true);
      return { rendered };
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      const { reason, message, hasCommonFix } = error;
      const written = classesAmong(new WrittenValues(item).under(valuesPath));
      const others = target && 'chart' in target ? classesAmong(fieldsIn(await knownValues(target))) : [];
      const referenced = new Set(
        others.map(({ name }) => name).filter((name) => !written.some((own) => own.name === name)),
      );
      return {
        parts: [{ path, reason, explanation: message, cause: hasCommonFix ? reason : undefined }],
        classes: [...written, ...Array.from(referenced, (name) => ({ path, name }))],
      };
    }
  }

  async #folder({ tree, folder }: Folder): Promise<Result> {
    const isChecked = this.#folders.get(folder) ?? this.isChecked(folder);
    this.#folders.set(folder, isChecked);
    if (await isChecked) return {};
    const which = quote(relative(tree.root, folder) || '.');
    throw new Unreadable('folder-unchecked', `its folder ${which} was not checked. Check it too, with --render`, true);
  }

  async #render(item: InputObject, release: Release, { path, valuesPath }: Installation): Promise<Rendered> {
    if (item.release && (++this.#nested > MOST_NESTED || depthOf(item) >= DEEPEST)) {
      const limits = `releases make over ${MOST_NESTED} other releases, or nest over ${DEEPEST} deep`;
      throw new Unreadable('refused', `${limits}. ${PIPE_IT}`);
    }
    const secrets = [...(item.secrets ?? []), ...(release.secrets ?? [])];
    const documents = await this.renderer.release({ ...release, secrets });
    refuseVariables(documents);
    let written: WrittenValues | undefined;
    const traced = documents.map((document): Document => {
      if ('error' in document)
        return { ...document, error: `after rendering, ${document.error}`, line: item.lineOf(path) };
      const lineOf = (field: Path): number => {
        written ??= new WrittenValues(item);
        return written.lineOf((field.length > 0 && written.originOf(valuesPath, document.value, field)) || path);
      };
      return { ...document, lineOf };
    });
    const { home, overlay } = item;
    return { documents: traced, origin: { home, overlay, release: item, namespace: release.namespace, secrets } };
  }
}

function record(item: InputObject, results: readonly Result[], batch: Batch): void {
  const parts = results.flatMap((result) => result.parts ?? []);
  const renderings = results.flatMap((result) => result.rendered ?? []);
  for (const { documents, origin } of renderings) for (const each of documents) batch.add(each, item.file, origin);
  if (parts.length > 0) {
    const written = new WrittenValues(item);
    const classes = results.flatMap((result) => result.classes ?? []);
    batch.unread.push({ ...item, parts, classes, lineOf: (path) => written.lineOf(path) });
  } else (renderings.length > 0 ? batch.rendered : batch.skipped).push(item);
}
