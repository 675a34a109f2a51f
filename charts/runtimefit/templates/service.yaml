{{- include "runtimefit.applyDefaults" . -}}
{{- if .Values.webhook.enabled }}
{{- $annotations := deepCopy .Values.service.annotations }}
{{- if eq .Values.certificate.mode "openshift" }}
{{- $_ := set $annotations "service.beta.openshift.io/serving-cert-secret-name" (include "runtimefit.secretName" .) }}
{{- end }}
apiVersion: v1
kind: Service
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
  {{- with $annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector:
    {{- include "runtimefit.selectorLabels" . | nindent 4 }}
  ports:
    - { name: https, port: {{ .Values.service.port }}, targetPort: https }
    - { name: ops, port: {{ ternary 8081 8080 (eq (int .Values.service.port) 8080) }}, targetPort: ops }
{{- end }}
