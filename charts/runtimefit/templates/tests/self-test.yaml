{{- include "runtimefit.applyDefaults" . -}}
{{- /* Kubernetes authorizes a dry run like a real write, so the account exists only while `helm test` runs. */ -}}
{{- define "runtimefit.selfTestRules" -}}
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  resourceNames: [runtimefit-self-test]
  verbs: [create, patch]
{{- end }}

{{- if and .Values.webhook.enabled .Values.selfTest.enabled }}
{{- /* All four objects share one name, because `helm test --logs` in Helm 3 asks for a pod named after each of them. */}}
{{- $name := print (include "runtimefit.fullname" .) "-self-test" }}
{{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-weight" "-1" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded,hook-failed" }}
{{ include "runtimefit.serviceAccount" (dict "root" . "name" $name "annotations" $hook) }}
{{- if .Values.rbac.create }}
{{ include "runtimefit.grant" (dict "root" . "name" $name "annotations" $hook "accounts" (list $name) "rules" (include "runtimefit.selfTestRules" .)) }}
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.jobLabels" (list . "self-test") | nindent 4 }}
  annotations:
    {{- /* The pod stays after the test, so that its log can be read. */}}
    {{- merge (dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation") .Values.podAnnotations | toYaml | nindent 4 }}
spec:
  serviceAccountName: {{ $name }}
  # This also fails the test, before Helm's own timeout, if the image cannot be pulled.
  activeDeadlineSeconds: {{ add .Values.selfTest.waitSeconds 180 }}
  {{- include "runtimefit.jobFields" . | nindent 2 }}
  containers:
    - name: self-test
      {{- include "runtimefit.containerFields" . | nindent 6 }}
      args: [self-test, --config=/etc/runtimefit/config/config.yaml, --wait={{ .Values.selfTest.waitSeconds }}]
      resources: {{ toJson .Values.resources }}
      volumeMounts:
        - { name: config, mountPath: /etc/runtimefit/config, readOnly: true }
  volumes:
    - name: config
      configMap:
        name: {{ include "runtimefit.fullname" . | quote }}
{{- end }}
