{{- include "runtimefit.applyDefaults" . -}}
{{- define "runtimefit.auditRules" -}}
- { apiGroups: [""], resources: [nodes, namespaces, pods, replicationcontrollers, events], verbs: [list] }
- { apiGroups: [apps], resources: [deployments, statefulsets, daemonsets, replicasets], verbs: [list] }
- { apiGroups: [batch], resources: [jobs, cronjobs], verbs: [list] }
- { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list] }
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, machineconfignodes, pinnedimagesets]
  verbs: [list]
{{ include "runtimefit.mirrorRules" . }}
- { apiGroups: [openreports.io], resources: [reports, clusterreports], verbs: [list, create, patch, delete] }
{{- end }}

{{- $audit := .Values.audit }}
{{- if $audit.schedule }}
{{- /* A CronJob's name has at most 52 characters. */}}
{{- $name := print (include "runtimefit.fullname" . | trunc 46 | trimSuffix "-") "-audit" }}
{{- $account := $audit.serviceAccount.name | default $name }}
{{- if eq $account (include "runtimefit.serviceAccountName" .) }}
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
{{- end }}
