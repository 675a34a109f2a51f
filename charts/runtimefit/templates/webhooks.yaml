{{- include "runtimefit.applyDefaults" . -}}
{{- if .Values.webhook.enabled }}
{{- /* The generated Secret is in this file because its CA must match the caBundle, and each rendering makes a new CA. */ -}}
{{- $mode := .Values.certificate.mode }}
{{- $caBundle := "" }}
{{- /* Without this annotation AKS rewrites each namespaceSelector, and the next upgrade conflicts with that change. */ -}}
{{- $annotations := dict "admissions.enforcer/disabled" "true" }}
{{- if eq $mode "generated" }}
{{- $data := include "runtimefit.generatedCertificate" . | fromYaml }}
{{- $caBundle = get $data "ca.crt" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "runtimefit.secretName" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
type: kubernetes.io/tls
data:
  {{- toYaml $data | nindent 2 }}
{{- else if eq $mode "certManager" }}
{{- $_ := set $annotations "cert-manager.io/inject-ca-from" (printf "%s/%s" .Release.Namespace (include "runtimefit.fullname" .)) }}
{{- else if eq $mode "openshift" }}
{{- $_ := set $annotations "service.beta.openshift.io/inject-cabundle" "true" }}
{{- else }}
{{- $caBundle = include "runtimefit.existingCaBundle" . }}
{{- end }}

{{- $clusterScoped := list "runtimeclasses" "pinnedimagesets" "machineconfigpools" }}
{{- $entries := dict
  "mutate" (concat (list "pods" "pods-applied-again") $clusterScoped)
  "validate" (concat (list "pods" "workloads" "cronjobs") $clusterScoped) }}
{{- range $route, $names := $entries }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ ternary "Mutating" "Validating" (eq $route "mutate") }}WebhookConfiguration
metadata:
  name: {{ include "runtimefit.webhookName" $ | quote }}
  labels:
    {{- include "runtimefit.labels" $ | nindent 4 }}
  annotations:
    {{- merge (deepCopy $.Values.webhook.annotations) $annotations | toYaml | nindent 4 }}
webhooks:
  {{- range $names }}
  - name: {{ . }}.{{ $route }}.runtimefit.dev
    admissionReviewVersions: [v1, v1beta1]
    sideEffects: None
    matchPolicy: Equivalent
    timeoutSeconds: {{ $.Values.webhook.timeoutSeconds }}
    {{- if eq $route "mutate" }}
    reinvocationPolicy: {{ ternary "IfNeeded" "Never" (eq . "pods") }}
    {{- end }}
    clientConfig:
      {{- with $caBundle }}
      caBundle: {{ . }}
      {{- end }}
      service:
        name: {{ include "runtimefit.fullname" $ | quote }}
        namespace: {{ $.Release.Namespace | quote }}
        port: {{ $.Values.service.port }}
        path: /{{ $route }}
    {{- include (print "runtimefit.entry." .) $ | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
