{{/* Takes root (the context), name and, optionally, annotations. */}}
{{- define "runtimefit.serviceAccount" -}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .name | quote }}
  namespace: {{ .root.Release.Namespace | quote }}
  {{- include "runtimefit.labelsAndAnnotations" . | nindent 2 }}
{{- end -}}

{{/*
A ClusterRole and its bindings. Takes root (the context), name, rules (as YAML), accounts (the names of service accounts)
and, optionally, annotations and namespaces. With namespaces, the role is bound in each of those alone.
*/}}
{{- define "runtimefit.grant" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .name | quote }}
  {{- include "runtimefit.labelsAndAnnotations" . | nindent 2 }}
rules:
  {{- .rules | nindent 2 }}
{{- range $namespace := .namespaces | default (list "") | uniq }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" (empty $namespace) }}
metadata:
  name: {{ $.name | quote }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  {{- include "runtimefit.labelsAndAnnotations" $ | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.name | quote }} }
subjects:
  {{- range $.accounts }}
  - { kind: ServiceAccount, name: {{ quote . }}, namespace: {{ $.root.Release.Namespace | quote }} }
  {{- end }}
{{- end }}
{{- end -}}

{{- define "runtimefit.labelsAndAnnotations" -}}
labels:
  {{- include "runtimefit.labels" .root | nindent 2 }}
{{- with .annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end -}}
