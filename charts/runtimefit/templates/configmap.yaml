{{- include "runtimefit.applyDefaults" . -}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
data:
  {{- include "runtimefit.files" . | nindent 2 }}
