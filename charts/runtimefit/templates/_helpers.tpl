{{/* Names and labels. */}}

{{- define "runtimefit.name" -}}
{{- .Values.nameOverride | default "runtimefit" | trunc 50 | trimSuffix "-" -}}
{{- end -}}

{{/* The name of the Service and of most other objects. A release may be named "1st" or "a.b", but a Service may not. */}}
{{- define "runtimefit.fullname" -}}
{{- $name := include "runtimefit.name" . -}}
{{- $release := replace "." "-" .Release.Name -}}
{{- $usual := ternary $release (printf "%s-%s" $release $name) (contains $name $release) -}}
{{- if regexMatch "^[0-9]" $release -}}
{{- $usual = printf "%s-%s" $name $release -}}
{{- end -}}
{{- $fullname := .Values.fullnameOverride | default $usual | trunc 50 | trimSuffix "-" -}}
{{- if not (regexMatch "^[a-z]([-a-z0-9]*[a-z0-9])?$" $fullname) -}}
{{- fail (printf "%q cannot be the name of a Service. Set fullnameOverride to a name that starts with a letter and has only lower-case letters, digits and inner hyphens" $fullname) -}}
{{- end -}}
{{- $fullname -}}
{{- end -}}

{{- define "runtimefit.webhookName" -}}
{{- $usual := ternary .Release.Name (printf "runtimefit-%s" .Release.Name) (hasPrefix "runtimefit" .Release.Name) -}}
{{- .Values.webhook.name | default $usual -}}
{{- end -}}

{{- define "runtimefit.serviceAccountName" -}}
{{- if .Values.serviceAccount.create -}}
{{- .Values.serviceAccount.name | default (include "runtimefit.fullname" .) -}}
{{- else -}}
{{- required "serviceAccount.create is false, so set serviceAccount.name to a service account that exists" .Values.serviceAccount.name -}}
{{- end -}}
{{- end -}}

{{- define "runtimefit.selectorLabels" -}}
app.kubernetes.io/name: {{ include "runtimefit.name" . | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "runtimefit.labels" -}}
{{- include "runtimefit.labelsWith" (list . dict) -}}
{{- end -}}

{{/* Takes the context and more labels from the values. The chart's own labels win, because selectors rely on them. */}}
{{- define "runtimefit.labelsWith" -}}
{{- $root := first . -}}
{{- $own := dict
  "app.kubernetes.io/version" $root.Chart.AppVersion
  "app.kubernetes.io/managed-by" $root.Release.Service
  "helm.sh/chart" (printf "%s-%s" $root.Chart.Name $root.Chart.Version | replace "+" "_") -}}
{{- $selector := include "runtimefit.selectorLabels" $root | fromYaml -}}
{{- mergeOverwrite dict $root.Values.commonLabels (last .) $own $selector | toYaml -}}
{{- end -}}

{{/* Takes the context and a job's name. The name label differs so that the webhook's Service does not select the pod. */}}
{{- define "runtimefit.jobLabels" -}}
{{- $labels := include "runtimefit.labelsWith" (list (first .) (first .).Values.podLabels) | fromYaml -}}
{{- set $labels "app.kubernetes.io/name" (print (include "runtimefit.name" (first .)) "-" (last .)) | toYaml -}}
{{- end -}}

{{/* The metadata of a namespaced object that has the usual name. */}}
{{- define "runtimefit.metadata" -}}
{{- include "runtimefit.metadataWith" (list . dict) -}}
{{- end -}}

{{/* Takes the context and more labels, and gives that metadata with those labels added. */}}
{{- define "runtimefit.metadataWith" -}}
name: {{ include "runtimefit.fullname" (first .) | quote }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "runtimefit.labelsWith" . | nindent 2 }}
{{- end -}}

{{- define "runtimefit.serviceHost" -}}
{{ include "runtimefit.fullname" . }}.{{ .Release.Namespace }}.svc
{{- end -}}

{{/* Each certificate mode has a Secret of its own, so that a change of mode never leaves one Secret with two owners. */}}
{{- define "runtimefit.secretName" -}}
{{- $certificate := .Values.certificate -}}
{{- if eq $certificate.mode "existing" -}}
{{- required "certificate.mode is existing, so set certificate.existing.secretName to the name of the Secret" $certificate.existing.secretName -}}
{{- else -}}
{{- include "runtimefit.fullname" . }}-{{ get (dict "generated" "tls" "certManager" "cert-manager" "openshift" "service-ca") $certificate.mode -}}
{{- end -}}
{{- end -}}
