{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  # A runtimefit pod that is not ready must not block the draining of its node.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
{{- end }}
