{{- include "runtimefit.applyDefaults" . -}}
{{- if .Values.networkPolicy.enabled -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port, $from := dict "https" .Values.networkPolicy.webhookFrom "ops" .Values.networkPolicy.opsFrom }}
    - ports: [{ port: {{ $port }} }]
      {{- with $from }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
  egress:
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - port: {{ . }}
        {{- end }}
    # AKS gives pods the API server by name.
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- end }}
