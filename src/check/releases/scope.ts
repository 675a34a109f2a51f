// What a release can refer to: other objects of the input, and folders of its repository.
import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { join, relative, resolve, sep } from 'node:path';
import type { JsonObject } from '../../kube/json.js';
import { nameOf, namespaceOf } from '../../kube/object.js';
import { qualifiedKindOf } from '../../report/unread.js';
import { quote } from '../../text/quote.js';
import { namespaceIn, type InputObject } from '../batch.js';
import { CHART_FILE } from '../recognise.js';
import { Unreadable, type Folder } from './release.js';
import { withoutLogins, type Repositories } from './tree.js';

export class ObjectIndex {
  readonly #byName = new Map<string, InputObject[]>();

  add(item: InputObject): void {
    const key = `${qualifiedKindOf(item.object)} ${nameOf(item.object)}`;
    const named = this.#byName.get(key) ?? [];
    named.push(item);
    this.#byName.set(key, named);
  }

  named(qualifiedKind: string, name: string): readonly InputObject[] {
    return this.#byName.get(`${qualifiedKind} ${name}`) ?? [];
  }
}

/** How many steps two paths share from the root. */
function nearness(first: string, second: string): number {
  const steps = resolve(second).split(sep);
  const apart = resolve(first)
    .split(sep)
    .findIndex((step, index) => step !== steps[index]);
  return apart < 0 ? steps.length : apart;
}

export class ReleaseScope {
  /** The real paths of the local charts that the release names, whether or not it could then be rendered. */
  readonly charts: string[] = [];
  readonly namespace: string | undefined;

  constructor(
    private readonly release: InputObject,
    private readonly index: ObjectIndex,
    private readonly repositories: Repositories,
  ) {
    this.namespace = namespaceIn(release);
  }

  /**
   * The nearest such object, since each cluster's folder may have its own. An object without a namespace gets one when
   * it is applied, so it may be in any.
   */
  find(qualifiedKind: string, name: string, namespace: string | undefined = this.namespace): JsonObject | undefined {
    let best: { object: JsonObject; rank: number } | undefined;
    for (const { object, home } of this.index.named(qualifiedKind, name)) {
      const its = namespaceOf(object);
      if (its !== undefined && namespace !== undefined && its !== namespace) continue;
      const rank = 2 * nearness(home, this.release.home) + Number(its === namespace);
      if (rank >= (best?.rank ?? 0)) best = { object, rank };
    }
    return best?.object;
  }

  /** The folder that a Git source names, if that source is this repository. */
  async folderAt(url: string | undefined, path: string): Promise<Folder> {
    const tree = await this.repositories.around(this.release.home);
    if (!(await tree.mayBeAt(url))) {
      const other = quote(withoutLogins(url ?? ''));
      throw new Unreadable('elsewhere', `it needs another repository, ${other}. Run check in that repository too`);
    }
    const folder = await tree.find(path);
    if (folder !== undefined && (await stat(folder)).isDirectory()) return { tree, folder };
    const fix = 'Correct the path, or run check in the repository that has it';
    throw new Unreadable('elsewhere', `this repository has no folder ${quote(path)}. ${fix}`);
  }

  chartIn(chart: Folder): Folder {
    if (!existsSync(join(chart.folder, CHART_FILE))) {
      const path = quote(relative(chart.tree.root, chart.folder) || '.');
      const fix = 'Correct the path, or run check in the repository that has the chart';
      throw new Unreadable('elsewhere', `the folder ${path} of this repository has no ${CHART_FILE}. ${fix}`);
    }
    this.charts.push(chart.folder);
    return chart;
  }
}
