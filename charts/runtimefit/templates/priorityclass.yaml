{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled (not .Values.priorityClassName) -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: {{ include "runtimefit.fullname" . | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
description: Keeps the runtimefit webhook running when nodes are full.
# The highest value outside the system classes.
value: 1000000000
{{- end }}
