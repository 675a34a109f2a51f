{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled (eq .Values.certificate.mode "certManager") }}
{{- $name := include "runtimefit.fullname" . }}
{{- $issuerRef := .Values.certificate.certManager.issuerRef }}
{{- if not $issuerRef }}
{{- /* The release gets a CA that outlives each renewal, so the API server trusts both the old certificate and the new one. */ -}}
{{- $issuerRef = dict "name" $name "kind" "Issuer" }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: {{ $name }}-root
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: {{ $name }}-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: runtimefit-ca
  duration: 87600h
  privateKey:
    rotationPolicy: Never
  secretName: {{ $name }}-ca
  secretTemplate:
    labels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  issuerRef: { name: {{ $name }}-root, kind: Issuer }
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
spec:
  ca:
    secretName: {{ $name }}-ca
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
spec:
  dnsNames: [{{ include "runtimefit.serviceHost" . }}]
  usages: [server auth, digital signature, key encipherment]
  secretName: {{ include "runtimefit.secretName" . }}
  secretTemplate:
    labels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  issuerRef: {{ toJson $issuerRef }}
{{- end }}
