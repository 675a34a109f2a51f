// Writes the chart's values.schema.json and config.schema.json. Run it after a build that changes a value, a rule's id
// or summary, or the configuration's schema.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { configSchema } from '#dist/config/schema.js';
import { editorSchema } from './config-schema.js';

const closed = (properties) => ({ type: 'object', additionalProperties: false, properties });
const integer = (minimum, maximum) => ({ type: 'integer', minimum, maximum });
const listOf = (items) => ({ type: 'array', items });
const text = { type: 'string' };
const flag = { type: 'boolean' };
const object = { type: 'object' };
const strings = { type: 'object', additionalProperties: text };
const port = integer(1, 65535);
// The container has no privilege to bind a lower port.
const highPort = integer(1024, 65535);
const policy = { enum: ['Ignore', 'Fail'] };
/** PEM text, so that a file's path or base64 given by mistake is refused before the pods crash on it. */
const certificates = { ...text, pattern: '^$|-----BEGIN CERTIFICATE-----' };
const proxyUrl = { ...text, pattern: '^$|^https?://' };
const named = { ...object, required: ['name'], properties: { name: text } };
const serviceAccount = closed({ create: flag, name: text, annotations: strings });
const probe = closed({
  initialDelaySeconds: integer(0),
  periodSeconds: integer(1),
  timeoutSeconds: integer(1),
  failureThreshold: integer(1),
});

export const valuesSchema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  ...closed({
    // Helm sets these where the chart is a dependency.
    global: object,
    enabled: flag,
    image: closed({
      repository: { ...text, minLength: 1 },
      tag: { type: ['string', 'integer'] },
      digest: { ...text, pattern: '^(sha256:[a-f0-9]{64})?$' },
      pullPolicy: { enum: ['Always', 'IfNotPresent', 'Never'] },
    }),
    imagePullSecrets: listOf(closed({ name: text })),
    config: configSchema,
    logLevel: { enum: ['info', 'warn', 'error'] },
    registry: closed({
      pullSecret: text,
      clusterPullSecret: flag,
      podPullSecrets: closed({ enabled: flag, namespaces: listOf({ ...text, minLength: 1 }) }),
      caBundle: certificates,
      caConfigMap: closed({ name: text, key: { ...text, pattern: '^[-._a-zA-Z0-9]+$' } }),
      plainHttp: flag,
      mirrors: text,
    }),
    proxy: closed({ httpsProxy: proxyUrl, httpProxy: proxyUrl, noProxy: text }),
    webhook: closed({
      enabled: flag,
      name: text,
      annotations: strings,
      timeoutSeconds: integer(1, 30),
      failurePolicy: closed({
        pods: policy,
        podsAppliedAgain: policy,
        runtimeClasses: policy,
        pinnedImageSets: policy,
        machineConfigPools: policy,
      }),
    }),
    namespaces: closed({ optIn: flag, exclude: listOf(text) }),
    certificate: closed({
      mode: { enum: ['generated', 'certManager', 'openshift', 'existing'] },
      generated: closed({ days: integer(1, 36500) }),
      certManager: closed({ issuerRef: closed({ name: text, kind: text, group: text }) }),
      existing: closed({ secretName: text, caBundle: text }),
      client: closed({ caBundle: certificates, names: listOf(text) }),
    }),
    service: closed({ port, annotations: strings }),
    listenAddress: { ...text, minLength: 1 },
    ports: closed({ webhook: highPort, ops: highPort }),
    hostNetwork: flag,
    hostPorts: closed({ webhook: { ...highPort, not: { const: 10250 } }, ops: highPort }),
    replicaCount: integer(0),
    autoscaling: closed({
      enabled: flag,
      minReplicas: integer(1),
      maxReplicas: integer(1),
      targetCPUUtilizationPercentage: integer(1),
    }),
    podDisruptionBudget: closed({ enabled: flag, maxUnavailable: { type: ['integer', 'string'] } }),
    drainSeconds: integer(0, 3600),
    startupProbe: probe,
    readinessProbe: probe,
    livenessProbe: probe,
    resources: object,
    nodeOptions: text,
    priorityClassName: text,
    nodeSelector: strings,
    tolerations: listOf(object),
    affinity: object,
    topologySpreadConstraints: listOf(object),
    podAnnotations: strings,
    podLabels: strings,
    podSecurityContext: object,
    securityContext: object,
    dnsPolicy: { enum: ['', 'ClusterFirst', 'ClusterFirstWithHostNet', 'Default', 'None'] },
    dnsConfig: object,
    extraArgs: listOf(text),
    extraEnv: listOf(named),
    extraVolumes: listOf(named),
    extraVolumeMounts: listOf(named),
    serviceAccount,
    rbac: closed({ create: flag }),
    networkPolicy: closed({
      enabled: flag,
      webhookFrom: listOf(object),
      opsFrom: listOf(object),
      apiServerPorts: { ...listOf(port), minItems: 1 },
      extraEgress: listOf(object),
    }),
    serviceMonitor: closed({ enabled: flag, interval: text, labels: strings }),
    alerts: closed({ enabled: flag, labels: strings }),
    dashboard: closed({ enabled: flag, namespace: text, labels: strings, annotations: strings }),
    audit: closed({
      schedule: text,
      timeZone: text,
      readImages: flag,
      extraArgs: listOf(text),
      activeDeadlineSeconds: integer(1),
      podAnnotations: strings,
      resources: object,
      serviceAccount,
    }),
    selfTest: closed({ enabled: flag, waitSeconds: integer(0, 3600) }),
    commonLabels: strings,
    nameOverride: text,
    fullnameOverride: text,
  }),
};

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [name, schema] of Object.entries({ values: valuesSchema, config: editorSchema })) {
    const file = new URL(`../charts/runtimefit/${name}.schema.json`, import.meta.url);
    writeFileSync(file, `${JSON.stringify(schema, undefined, 2)}\n`);
  }
}
