{{- define "runtimefit.fullname" -}}
{{- $usual := ternary .Release.Name (printf "%s-runtimefit" .Release.Name) (contains "runtimefit" .Release.Name) -}}
{{- .Values.fullnameOverride | default $usual | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{- define "runtimefit.webhookName" -}}
{{- $usual := ternary .Release.Name (printf "runtimefit-%s" .Release.Name) (hasPrefix "runtimefit" .Release.Name) -}}
{{- .Values.webhook.name | default $usual -}}
{{- end -}}

{{- define "runtimefit.selectorLabels" -}}
app.kubernetes.io/name: runtimefit
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "runtimefit.labels" -}}
{{ include "runtimefit.selectorLabels" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end -}}

{{/* Labels come last, so that a template can add its own. */}}
{{- define "runtimefit.metadata" -}}
name: {{ include "runtimefit.fullname" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "runtimefit.labels" . | nindent 2 }}
{{- end -}}

{{- define "runtimefit.serviceHost" -}}
{{ include "runtimefit.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Each mode has a Secret of its own, so that a change of mode never leaves two owners with one. */}}
{{- define "runtimefit.secretName" -}}
{{- $certificate := .Values.certificate -}}
{{- if eq $certificate.mode "existing" -}}
{{- required "certificate.mode is existing: name the Secret in certificate.existing.secretName" $certificate.existing.secretName -}}
{{- else -}}
{{- include "runtimefit.fullname" . }}-{{ get (dict "generated" "tls" "certManager" "cert-manager" "openshift" "service-ca") $certificate.mode -}}
{{- end -}}
{{- end -}}
