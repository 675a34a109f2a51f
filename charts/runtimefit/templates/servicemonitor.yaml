{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "runtimefit.metadataWith" (list . .Values.serviceMonitor.labels) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  endpoints:
    - { port: ops, path: /metrics, interval: {{ .Values.serviceMonitor.interval | quote }} }
{{- end }}
