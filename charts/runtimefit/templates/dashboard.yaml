{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled .Values.dashboard.enabled -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "runtimefit.fullname" . }}-dashboard
  namespace: {{ .Values.dashboard.namespace | default .Release.Namespace | quote }}
  {{- /* Grafana's sidecar looks for this label by default. */}}
  labels:
    {{- include "runtimefit.labelsWith" (list . (.Values.dashboard.labels | default (dict "grafana_dashboard" "1"))) | nindent 4 }}
  {{- with .Values.dashboard.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
data:
  {{- (.Files.Glob "dashboards/*.json").AsConfig | nindent 2 }}
{{- end }}
