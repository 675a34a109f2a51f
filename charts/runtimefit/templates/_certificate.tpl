{{/*
The data of the generated Secret. One that exists is kept. A new one's bundle also has the CA before it, which pods
go on serving until the kubelet hands them the new files.
*/}}
{{- define "runtimefit.generatedCertificate" -}}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "runtimefit.secretName" .)).data | default dict -}}
{{- if and (get $kept "ca.crt") (get $kept "tls.crt") (get $kept "tls.key") -}}
{{- pick $kept "ca.crt" "tls.crt" "tls.key" | toYaml -}}
{{- else -}}
{{- $days := int .Values.certificate.generated.days -}}
{{- $host := include "runtimefit.serviceHost" . -}}
{{- $ca := genCA (printf "runtimefit-ca-%s" (randAlphaNum 8)) $days -}}
{{- $leaf := genSignedCert "runtimefit" nil (list $host) $days $ca -}}
{{- $registered := lookup "admissionregistration.k8s.io/v1" "MutatingWebhookConfiguration" "" (include "runtimefit.webhookName" .) -}}
{{- $before := $registered.webhooks | default (list dict) | first | dig "clientConfig" "caBundle" "" | b64dec -}}
{{- $bundle := print $ca.Cert (regexFind "(?s)^.*?-----END CERTIFICATE-----\n" $before) -}}
{{- dict "ca.crt" (b64enc $bundle) "tls.crt" (b64enc $leaf.Cert) "tls.key" (b64enc $leaf.Key) | toYaml -}}
{{- end -}}
{{- end -}}

{{/* In base64. Empty where an injector writes it: Helm 4 fails an upgrade over a field that two managers set. */}}
{{- define "runtimefit.existingCaBundle" -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "runtimefit.secretName" .) -}}
{{- $injected := regexMatch "inject" (keys .Values.webhook.annotations | join " ") -}}
{{- if .Values.certificate.existing.caBundle -}}
{{- b64enc .Values.certificate.existing.caBundle -}}
{{- else if not $injected -}}
{{- required "the API server needs the certificate's CA: set certificate.existing.caBundle, or put ca.crt in the Secret" (get ($secret.data | default dict) "ca.crt") -}}
{{- end -}}
{{- end -}}
