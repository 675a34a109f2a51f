{{- include "runtimefit.applyDefaults" . -}}
{{- /* Takes the context and whether the pods read images. */ -}}
{{- define "runtimefit.egress" -}}
{{- $policy := (first .).Values.networkPolicy -}}
- ports:
    {{- range $policy.apiServerPorts }}
    - port: {{ . }}
    {{- end }}
# Registries are found by name, and so is the API server on AKS.
- ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
{{- if last . }}
# OpenShift's DNS pods listen on this port.
- ports: [{ port: 5353, protocol: UDP }, { port: 5353, protocol: TCP }]
- ports:
    {{- range include "runtimefit.registryPorts" (first .) | fromJsonArray }}
    - port: {{ . }}
    {{- end }}
{{- if include "runtimefit.usesCloud" (list (first .) "aws") }}
# The agent of EKS Pod Identity.
- to: [{ ipBlock: { cidr: 169.254.170.23/32 } }, { ipBlock: { cidr: "fd00:ec2::23/128" } }]
  ports: [{ port: 80 }]
{{- end }}
{{- if include "runtimefit.usesCloud" (list (first .) "google") }}
# GKE's metadata server, with Dataplane V2 and without it.
- to: [{ ipBlock: { cidr: 169.254.169.254/32 } }]
  ports: [{ port: 80 }, { port: 8080 }]
- to: [{ ipBlock: { cidr: 169.254.169.252/32 } }]
  ports: [{ port: 988 }, { port: 987 }]
{{- end }}
{{- end }}
{{- range $policy.extraEgress }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- if .Values.webhook.enabled }}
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
    {{- include "runtimefit.egress" (list . (include "runtimefit.readsImages" .)) | nindent 4 }}
{{- end }}
---
# This lets the pods that run once reach the API server in a namespace that denies traffic by default.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "runtimefit.fullname" . }}-jobs
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/instance: {{ .Release.Name | quote }} }
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [{{ include "runtimefit.name" . }}-self-test, {{ include "runtimefit.name" . }}-audit]
  policyTypes: [Ingress, Egress]
  egress:
    {{- include "runtimefit.egress" (list . (and .Values.audit.schedule .Values.audit.readImages)) | nindent 4 }}
{{- end }}
