{{/*
Gives each absent value its default. Every template calls this first, because Helm drops a key that is set to null,
and because `helm upgrade --reuse-values` takes the defaults of the chart that was installed in place of values.yaml.
Add each new value here too. A value whose absence has a meaning, such as resources.limits, is not listed.
*/}}
{{- define "runtimefit.applyDefaults" -}}
{{- include "runtimefit.fill" (list .Values (include "runtimefit.defaults" . | fromYaml)) -}}
{{- end -}}

{{/* Takes a map and its defaults. Sprig's merge would also replace a false or a 0 that the user set. */}}
{{- define "runtimefit.fill" -}}
{{- $values := first . -}}
{{- range $key, $default := last . -}}
{{- if kindIs "invalid" (index $values $key) -}}
{{- $_ := set $values $key $default -}}
{{- else if kindIs "map" $default -}}
{{- include "runtimefit.fill" (list (index $values $key) $default) -}}
{{- end -}}
{{- end -}}
{{- end -}}

{{- define "runtimefit.defaults" -}}
global: {}
image: { repository: runtimefit, tag: "", pullPolicy: IfNotPresent }
imagePullSecrets: []
config: {}
logLevel: info
registry:
  caConfigMap: { key: ca.crt }
  mirrors: ""
  podPullSecrets: {}
proxy: {}
webhook:
  enabled: true
  annotations: {}
  timeoutSeconds: 2
  failurePolicy:
    { pods: Ignore, podsAppliedAgain: Ignore, runtimeClasses: Ignore, pinnedImageSets: Ignore, machineConfigPools: Ignore }
namespaces: { exclude: [] }
certificate:
  mode: generated
  generated: { days: 3650 }
  certManager: {}
  existing: {}
  client: {}
service: { port: 443, annotations: {} }
listenAddress: 0.0.0.0
ports: { webhook: 10250, ops: 8080 }
hostNetwork: false
hostPorts: { webhook: 10270, ops: 10271 }
autoscaling: { minReplicas: 2, maxReplicas: 6, targetCPUUtilizationPercentage: 80 }
podDisruptionBudget: {}
drainSeconds: 5
startupProbe: { periodSeconds: 1, failureThreshold: 120 }
readinessProbe: { periodSeconds: 3, timeoutSeconds: 2 }
livenessProbe: { periodSeconds: 10, timeoutSeconds: 5 }
nodeOptions: ""
nodeSelector: {}
podAnnotations: {}
podLabels: {}
podSecurityContext: {}
securityContext: {}
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
serviceAccount: { create: true }
rbac: { create: true }
networkPolicy: { apiServerPorts: [443, 6443] }
serviceMonitor: { interval: 30s, labels: {} }
alerts: { labels: {} }
dashboard: {}
audit:
  activeDeadlineSeconds: 1800
  serviceAccount: { create: true }
  {{- if not (.Values.audit).resources }}
  resources: { requests: { cpu: 100m, memory: 256Mi }, limits: { memory: 1Gi } }
  {{- end }}
selfTest: { enabled: true, waitSeconds: 60 }
commonLabels: {}
{{- end -}}
