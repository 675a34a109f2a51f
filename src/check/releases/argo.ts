// Reads an Argo CD Application as Argo CD's repo-server does.
import { readdir } from 'node:fs/promises';
import { asList, asName, asObject, asString, asText, at, isObject, type JsonObject } from '../../kube/json.js';
import { nameOf } from '../../kube/object.js';
import type { Path } from '../../kube/path.js';
import { quote } from '../../text/quote.js';
import { isKustomization } from '../projects.js';
import { CHART_FILE } from '../recognise.js';
import { PIPE_IT, Unreadable, refusePodChanges } from './release.js';
import type { Folder, Installation, Parameter, Release, RemoteChart, ValuesFile } from './release.js';
import type { ReleaseScope } from './scope.js';
import { withoutLogins } from './tree.js';
import { mergeValues, parseValues, readValues } from './values.js';

function sourcesOf(object: JsonObject): { path: Path; source: JsonObject }[] {
  const { source, sources, sourceHydrator } = asObject(object.spec);
  if (isObject(sourceHydrator)) {
    return [{ path: ['spec', 'sourceHydrator', 'drySource'], source: asObject(sourceHydrator.drySource) }];
  }
  if (asList(sources).length === 0) return [{ path: ['spec', 'source'], source: asObject(source) }];
  return asList(sources).map((each, index) => ({ path: ['spec', 'sources', index], source: asObject(each) }));
}

/** A Helm repository's URL without a scheme is an OCI registry's. With `oci://`, the URL is the whole reference. */
function remoteChart({ repoURL, chart, targetRevision }: JsonObject): RemoteChart | undefined {
  const [url, name, version] = [asText(repoURL), asName(chart), asName(asText(targetRevision))];
  if (!url.startsWith('oci://')) {
    return name === undefined ? undefined : { url: url.includes('://') ? url : `oci://${url}`, name, version };
  }
  const whole = name === undefined || url.endsWith(`/${name}`) ? url : `${url.replace(/\/$/, '')}/${name}`;
  return version?.startsWith('sha256:') ? { url: `${whole}@${version}` } : { url: whole, version };
}

class ApplicationSource {
  constructor(
    private readonly object: JsonObject,
    private readonly source: JsonObject,
    private readonly scope: ReleaseScope,
  ) {}

  async read(): Promise<Release | Folder> {
    const { source, scope } = this;
    if (source.plugin) throw new Unreadable('unsupported', `a plugin of Argo CD makes its manifests. ${PIPE_IT}`);
    const remote = remoteChart(source);
    if (remote) return this.#release(remote, asObject(source.helm));

    const folder = await scope.folderAt(asName(source.repoURL), asText(source.path));
    // Argo CD Image Updater writes its changes to these files.
    const overrides = ['.argocd-source.yaml', `.argocd-source-${nameOf(this.object)}.yaml`];
    const files = overrides.map((path) => ({ path, isOptional: true }));
    const { helm, kustomize, directory } = mergeValues(source, await readValues(files, folder));
    const names = await readdir(folder.folder);
    if (helm || (!kustomize && !directory && names.includes(CHART_FILE) && !names.some(isKustomization))) {
      return this.#release(scope.chartIn(folder), asObject(helm));
    }
    refusePodChanges(asObject(kustomize));
    if (names.some((name) => name.endsWith('.jsonnet'))) {
      throw new Unreadable('unsupported', `check does not run Jsonnet. ${PIPE_IT}`);
    }
    return folder;
  }

  async #release(chart: Release['chart'], helm: JsonObject): Promise<Release> {
    const files: ValuesFile[] = [];
    for (const path of asList(helm.valueFiles)) {
      files.push(await this.#file(asText(path), helm.ignoreMissingValueFiles === true));
    }
    // A comma separates values only in a list in braces.
    const parameters = asList(helm.parameters)
      .map(asObject)
      .map(({ name, value, forceString }): Parameter => {
        const text = this.#expand(asText(value));
        const escaped = /^\{.*\}$/s.test(text) ? text : text.replace(/(?<!\\),/g, '\\,');
        return { name: asText(name), value: escaped, isString: forceString === true };
      });
    for (const { name, path } of asList(helm.fileParameters).map(asObject)) {
      parameters.push({ name: asText(name), file: await this.#file(asText(path), false) });
    }
    return {
      chart,
      name: asName(helm.releaseName) ?? nameOf(this.object),
      namespace: asName(helm.namespace) ?? this.#destination(),
      files,
      // `valuesObject` replaces `values`, and is not merged with it.
      values: isObject(helm.valuesObject) ? helm.valuesObject : parseValues(asString(helm.values) ?? '', 'helm.values'),
      parameters,
      kubernetesVersion: asName(asText(helm.kubeVersion)),
      apiVersions: asList(helm.apiVersions).map(asText),
      // Argo CD never runs Helm's tests.
      switches: { 'skip-tests': true, 'skip-schema-validation': helm.skipSchemaValidation === true },
    };
  }

  /** A path that starts with `$NAME/` is in the repository of the source whose `ref` is NAME. */
  async #file(written: string, isOptional: boolean): Promise<ValuesFile> {
    if (/^[a-z][a-z\d+.-]*:/i.test(written)) {
      const url = quote(withoutLogins(written));
      throw new Unreadable('elsewhere', `check does not read the values file ${url}. Keep it in the repository`);
    }
    const [first = '', ...rest] = written.split('/');
    const other = sourcesOf(this.object).find(({ source }) => asName(source.ref) && first === `$${asText(source.ref)}`);
    if (!other) return { path: this.#expand(written), isOptional };
    const { tree } = await this.scope.folderAt(asName(other.source.repoURL), '.');
    return { tree, path: this.#expand(rest.join('/')), isOptional };
  }

  #destination(): string | undefined {
    return asName(at(this.object, ['spec', 'destination', 'namespace']));
  }

  /** Fills in Argo CD's build environment. The commit is not known before it is merged, so it stays a placeholder. */
  #expand(text: string): string {
    const variables = new Map([
      ['ARGOCD_APP_NAME', nameOf(this.object)],
      ['ARGOCD_APP_NAMESPACE', this.#destination()],
      ['ARGOCD_APP_PROJECT_NAME', at(this.object, ['spec', 'project'])],
      ['ARGOCD_APP_SOURCE_REPO_URL', this.source.repoURL],
      ['ARGOCD_APP_SOURCE_PATH', this.source.path],
      ['ARGOCD_APP_SOURCE_TARGET_REVISION', this.source.targetRevision],
      ['$', '$'],
    ]);
    return text.replace(/\$(\{\w+\}|\w+|\$)/g, (_, written: string) => {
      const name = written.replace(/[{}]/g, '');
      return name.startsWith('ARGOCD_APP_REVISION') ? `\${${name}}` : asText(variables.get(name));
    });
  }
}

/** A source that has only a `ref` lends its files to the others, and installs nothing. */
export function application(object: JsonObject, scope: ReleaseScope): Installation[] {
  return sourcesOf(object)
    .filter(({ source }) => !source.ref || source.path || source.chart)
    .map(({ path, source }) => ({
      path,
      valuesPath: [...path, 'helm'],
      read: () => new ApplicationSource(object, source, scope).read(),
    }));
}

/** Its generators may ask clusters and code hosts, so it stays unread. The charts that it names outright are noted. */
export function applicationSet(object: JsonObject, scope: ReleaseScope): Installation[] {
  const read = async (): Promise<never> => {
    await Promise.allSettled(application(asObject(at(object, ['spec', 'template'])), scope).map((each) => each.read()));
    const fix = 'Check the output of `argocd appset generate -o yaml`, and allow this warning';
    throw new Unreadable('unsupported', `check does not run the generators of an ApplicationSet. ${fix}`);
  };
  return [{ path: ['spec', 'generators'], valuesPath: ['spec'], read }];
}
