// Flux's and Argo CD's objects, and a small chart for them to install.
import { runtimeClass } from './objects.js';
import { chartFile, yaml } from './repository.js';

export const GIT_URL = 'https://git.example.com/team/fleet';

const TEMPLATE = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}.{{ .Release.Namespace }}
spec:
  template:
    spec:
      runtimeClassName: {{ .Values.pod.runtimeClassName | quote }}
      containers:
        - name: web
          image: "registry.example.com/web:{{ .Values.image.tag }}"
`;

/** A chart with one Deployment, whose name is that of the release and its namespace. */
export function chartAt(folder, { name = 'web', template = TEMPLATE, more } = {}) {
  return {
    [`${folder}/Chart.yaml`]: chartFile(name, more),
    [`${folder}/values.yaml`]: `${yaml(valuesFor('from-chart'))}image: {tag: "1"}\n`,
    [`${folder}/templates/web.yaml`]: template,
  };
}

export const valuesFor = (runtimeClassName) => ({ pod: { runtimeClassName } });

/** With this as `--state`, every other class gets `class-missing`, which shows the value that reached the pod. */
export const STATE = { '.state.yaml': yaml(runtimeClass('gvisor', 'runsc')) };

const object = (apiVersion, kind, name, spec) => ({ apiVersion, kind, metadata: { name, namespace: 'apps' }, spec });

export const source = (kind, name, spec) => object('source.toolkit.fluxcd.io/v1', kind, name, spec);

export function helmRelease(name, spec = {}, chart = {}) {
  const own = { chart: './charts/web', sourceRef: { kind: 'GitRepository', name: 'fleet' }, ...chart };
  return object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', name, {
    ...(!spec.chartRef && { chart: { spec: own } }),
    ...spec,
  });
}

export function fluxKustomization(name, spec) {
  const sourceRef = { kind: 'GitRepository', name: 'fleet' };
  return object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', name, { sourceRef, ...spec });
}

/** One source is written as `source`, and several as `sources`. */
export function application(name, ...given) {
  const sources = given.map((each) => ({ repoURL: GIT_URL, ...each }));
  const spec = { destination: { namespace: 'shop' }, ...(sources.length > 1 ? { sources } : { source: sources[0] }) };
  return object('argoproj.io/v1alpha1', 'Application', name, spec);
}

export function valuesHolder(kind, name, texts) {
  const encode = kind === 'Secret' ? btoa : String;
  const data = Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, encode(text)]));
  return { apiVersion: 'v1', kind, metadata: { name, namespace: 'apps' }, data };
}
