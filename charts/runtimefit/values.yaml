image:
  # No image is published. Build the Dockerfile, push it, and name it here.
  repository: runtimefit
  # Empty means the chart's appVersion.
  tag: ''
  # If set, the digest is used in place of the tag.
  digest: ''
  pullPolicy: IfNotPresent
# The Secrets for pulling that image, each as {name: ...}. global.imagePullSecrets is used too.
imagePullSecrets: []

# runtimefit's configuration, whose keys config.schema.json describes. A change rolls the pods.
config: {}
# info logs each denial and warning; warn and error log only the server's own faults.
logLevel: info

# How the webhook reads images. It reads them only from the registries that config.images.registries lists.
registry:
  # The name of a kubernetes.io/dockerconfigjson Secret in the release's namespace. A change to it needs no restart.
  pullSecret: ''
  # Also use OpenShift's global pull secret. This lets the webhook read the Secret openshift-config/pull-secret.
  clusterPullSecret: false
  podPullSecrets:
    # Also use each pod's own imagePullSecrets. This lets the webhook read every Secret in the namespaces below.
    enabled: false
    # Empty means all namespaces.
    namespaces: []
  # More certificate authorities to trust, either in PEM form or in a ConfigMap in the release's namespace.
  caBundle: ''
  caConfigMap:
    name: ''
    key: ca.crt
  # Use HTTP in place of HTTPS for every registry.
  plainHttp: false
  # The text of a registries.conf file. OpenShift's mirror sets are read from the cluster and need no value.
  mirrors: ''
# The proxy for requests to registries. The chart adds the API server's address to noProxy.
proxy:
  httpsProxy: ''
  httpProxy: ''
  noProxy: ''

webhook:
  # If false, the chart installs only the scheduled audit, in the mode no-webhook, and audit.schedule must be set.
  enabled: true
  # The name of both webhook configurations. The API server calls mutating webhooks in name order, so this should sort
  # after any webhook that sets runtimeClassName, and before any that acts on a pod's OS selector.
  # Empty means "runtimefit", or "runtimefit-<release>" if the release has another name.
  name: ''
  annotations: {}
  timeoutSeconds: 2
  # What the API server does with each kind of write when the webhook does not answer: Ignore admits it, and Fail refuses
  # it. Workloads only get warnings, so their policy is always Ignore.
  failurePolicy:
    pods: Ignore
    # Updates that change the node selector, affinity or tolerations of a pod that runtimefit placed.
    podsAppliedAgain: Ignore
    runtimeClasses: Ignore
    pinnedImageSets: Ignore
    machineConfigPools: Ignore

# The namespaces whose pods and workloads are checked. The release's namespace, kube-system, kube-node-lease and any
# namespace labelled runtimefit.dev/ignore=true are always left out.
namespaces:
  # If true, only namespaces labelled runtimefit.dev/enabled=true are checked.
  optIn: false
  # The names of more namespaces to leave out.
  exclude: []

certificate:
  # Who makes the webhook's certificate: generated (Helm), certManager, openshift or existing (you).
  # Argo CD needs one of the last three.
  mode: generated
  generated:
    days: 3650
  certManager:
    # The issuer, such as {name: internal-ca, kind: ClusterIssuer}. Empty makes a private CA for this release.
    issuerRef: {}
  existing:
    # A kubernetes.io/tls Secret in the release's namespace, for <service>.<namespace>.svc.
    secretName: ''
    # The certificate's CA, in PEM form. If this is empty, the chart reads ca.crt from the Secret, unless a key of
    # webhook.annotations contains "inject".
    caBundle: ''
  # Makes the server refuse callers that have no client certificate. The API server must be configured to send one.
  client:
    # The CA that signs the API server's client certificate, in PEM form.
    caBundle: ''
    # The common names to accept. Empty accepts every certificate that the CA signed.
    names: []

service:
  port: 443
  annotations: {}

# Set this to "::" on an IPv6 cluster.
listenAddress: 0.0.0.0
ports:
  # A private GKE control plane reaches pods on 443 and 10250 only.
  webhook: 10250
  # The port for probes and metrics.
  ops: 8080
# Turn this on if the control plane cannot reach pod addresses. The pods then use hostPorts in place of ports, because
# the kubelet listens on the host's port 10250.
hostNetwork: false
hostPorts:
  webhook: 10270
  ops: 10271

replicaCount: 2
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 80
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1
# How long a pod keeps answering after SIGTERM, while its address is removed from the Service.
drainSeconds: 5
# Each probe takes initialDelaySeconds, periodSeconds, timeoutSeconds and failureThreshold.
startupProbe:
  periodSeconds: 1
  failureThreshold: 120
readinessProbe:
  periodSeconds: 3
  timeoutSeconds: 2
livenessProbe:
  periodSeconds: 10
  timeoutSeconds: 5

resources:
  requests:
    cpu: 100m
    memory: 192Mi
  limits:
    memory: 320Mi
# NODE_OPTIONS for the server. The heap is sized for the limit above and 5,000 nodes, so raise the two together.
nodeOptions: --max-old-space-size=160 --max-semi-space-size=8

# Empty creates a PriorityClass for this release.
# GKE admits system-cluster-critical outside kube-system only with a quota.
priorityClassName: ''
# These labels are selected as well as kubernetes.io/os: linux.
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the pods over nodes and zones where that is possible.
topologySpreadConstraints: []
podAnnotations: {}
podLabels: {}
# No user is named, so that OpenShift can assign one.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
# The chart adds runAsGroup: 65532, unless you set a group or the cluster is OpenShift.
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
# Empty means Kubernetes' default. With hostNetwork, ClusterFirstWithHostNet lets the pods resolve Services.
dnsPolicy: ''
dnsConfig: {}
# More flags for `runtimefit serve`.
extraArgs: []
# These three are lists, written as in a pod spec. The scheduled audit gets them too.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  # If false, name an existing service account below.
  create: true
  name: ''
  # Name the cloud's role here if config.images.identities is set. The audit's account has annotations of its own.
  annotations: {}
rbac:
  # If false, the chart creates no roles or bindings, and you grant the same access yourself.
  create: true

networkPolicy:
  enabled: false
  # Who may connect to each port, as NetworkPolicy peers. Empty admits anyone, because the API server's address differs
  # from cluster to cluster.
  webhookFrom: []
  opsFrom: []
  # The pods may connect to these ports, to DNS, and to the ports of the registries and proxies that these values name.
  apiServerPorts: [443, 6443]
  # More egress rules, written as in a NetworkPolicy.
  extraEgress: []
# A ServiceMonitor for the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
alerts:
  # A PrometheusRule. It reads the series that serviceMonitor collects.
  enabled: false
  labels: {}
dashboard:
  # A ConfigMap that holds a Grafana dashboard. It too reads the series that serviceMonitor collects.
  enabled: false
  # Empty means the release's namespace.
  namespace: ''
  # Empty means grafana_dashboard: "1", the label that Grafana's sidecar looks for by default.
  labels: {}
  annotations: {}

# A CronJob that runs `runtimefit audit --publish`. It needs the OpenReports CRDs, which the chart does not install.
audit:
  # A cron schedule, such as "0 * * * *". Empty means no CronJob.
  schedule: ''
  timeZone: ''
  # Also read images, with the registry and proxy values. The audit contacts every registry that a pod names, whether or
  # not config.images.registries lists it.
  readImages: false
  extraArgs: []
  activeDeadlineSeconds: 1800
  podAnnotations: {}
  resources:
    requests:
      cpu: 100m
      memory: 256Mi
    limits:
      memory: 1Gi
  serviceAccount:
    create: true
    name: ''
    annotations: {}

selfTest:
  # The pod that `helm test` runs. Turn it off if you apply the output of `helm template` without --skip-tests.
  enabled: true
  # How long the test keeps trying while the webhook starts.
  waitSeconds: 60

# Labels for every object and pod that the chart creates.
commonLabels: {}
# Replaces "runtimefit" in names and in the pod selector. A selector cannot change, so set this only when installing.
nameOverride: ''
# Replaces the whole name of the Deployment, the Service and the objects that go with them.
fullnameOverride: ''
