apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
