{{- include "runtimefit.applyDefaults" . -}}
{{- define "runtimefit.auditRules" -}}
- { apiGroups: [""], resources: [nodes, namespaces, pods, replicationcontrollers, events], verbs: [list] }
- { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list] }
- { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list] }
- { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list] }
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, machineconfignodes, pinnedimagesets]
  verbs: [list]
- { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list] }
- { apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list] }
- { apiGroups: [actions.github.com], resources: [autoscalingrunnersets], verbs: [list] }
- { apiGroups: [apps.kruise.io], resources: [clonesets, statefulsets, daemonsets], verbs: [list] }
- { apiGroups: [apps.openshift.io], resources: [deploymentconfigs], verbs: [list] }
- { apiGroups: [argoproj.io], resources: [rollouts], verbs: [list] }
- { apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [list] }
- { apiGroups: [keda.sh], resources: [scaledjobs], verbs: [list] }
- { apiGroups: [kubeflow.org], resources: [pytorchjobs, mpijobs], verbs: [list] }
- { apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [list] }
- { apiGroups: [operators.coreos.com], resources: [clusterserviceversions], verbs: [list] }
- { apiGroups: [ray.io], resources: [rayclusters, rayjobs, rayservices], verbs: [list] }
- { apiGroups: [serving.knative.dev], resources: [services], verbs: [list] }
{{- range .Values.config.workloads }}
{{- /* The chart cannot ask the cluster for a kind's resource, so it takes the usual English plural. */}}
{{- $stem := regexReplaceAll "(s|x|z|ch|sh)$" (lower .kind) "${1}e" }}
{{- $stem = regexReplaceAll "([^aeiou])y$" $stem "${1}ie" }}
- { apiGroups: [{{ quote .group }}], resources: [{{ print $stem "s" | quote }}], verbs: [list] }
{{- end }}
{{ include "runtimefit.mirrorRules" . }}
- { apiGroups: [openreports.io], resources: [reports, clusterreports], verbs: [list, create, patch, delete] }
{{- end }}

{{- $audit := .Values.audit }}
{{- if $audit.schedule }}
{{- /* A CronJob's name has at most 52 characters. */}}
{{- $name := print (include "runtimefit.fullname" . | trunc 46 | trimSuffix "-") "-audit" }}
{{- $account := $audit.serviceAccount.name | default $name }}
{{- if and .Values.webhook.enabled (eq $account (include "runtimefit.serviceAccountName" .)) }}
{{- fail "audit.serviceAccount.name is the webhook's service account, which must not be able to write. Name another one" }}
{{- end }}
{{- if $audit.serviceAccount.create }}
{{ include "runtimefit.serviceAccount" (dict "root" . "name" $account "annotations" $audit.serviceAccount.annotations) }}
{{- else if not $audit.serviceAccount.name }}
{{- fail "audit.serviceAccount.create is false, so set audit.serviceAccount.name to a service account that exists" }}
{{- end }}
{{- if .Values.rbac.create }}
{{ include "runtimefit.grant" (dict "root" . "name" $name "accounts" (list $account) "rules" (include "runtimefit.auditRules" .)) }}
{{- if $audit.readImages }}
{{- include "runtimefit.clusterPullSecretGrant" (dict "root" . "name" $name "account" $account) }}
{{- end }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
spec:
  schedule: {{ $audit.schedule | quote }}
  {{- with $audit.timeZone }}
  timeZone: {{ quote . }}
  {{- end }}
  # Two audits at once could delete each other's reports.
  concurrencyPolicy: Forbid
  successfulJobsHistoryLimit: 1
  jobTemplate:
    spec:
      backoffLimit: 1
      # Without a deadline, a Job that never ends would block every later one.
      activeDeadlineSeconds: {{ int $audit.activeDeadlineSeconds }}
      template:
        metadata:
          labels:
            {{- include "runtimefit.jobLabels" (list . "audit") | nindent 12 }}
            {{- if $audit.readImages }}
            {{- include "runtimefit.identityLabel" . | indent 12 }}
            {{- end }}
          {{- with $audit.podAnnotations }}
          annotations: {{ toJson . }}
          {{- end }}
        spec:
          serviceAccountName: {{ $account | quote }}
          {{- include "runtimefit.jobFields" . | nindent 10 }}
          containers:
            - name: audit
              {{- include "runtimefit.containerFields" . | nindent 14 }}
              args:
                - audit
                - --all-namespaces
                - --publish
                - --config=/etc/runtimefit/config/config.yaml
                {{- if $audit.readImages }}
                - --registry
                {{- if (.Values.config.images).identities }}
                - --identities
                {{- end }}
                {{- include "runtimefit.registryArgs" . | indent 16 }}
                {{- end }}
                {{- range $audit.extraArgs }}
                - {{ quote . }}
                {{- end }}
              env:
                {{- include "runtimefit.env" (list . dict) | nindent 16 }}
              resources: {{ toJson $audit.resources }}
              volumeMounts:
                {{- include "runtimefit.volumeMounts" (list . $audit.readImages) | nindent 16 }}
          volumes:
            {{- include "runtimefit.volumes" (list . $audit.readImages) | nindent 12 }}
{{- else if not .Values.webhook.enabled }}
{{- fail "webhook.enabled is false and audit.schedule is empty, so nothing would run. Set audit.schedule to a cron schedule" }}
{{- end }}
