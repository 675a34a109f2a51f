{{/*
The data of the generated Secret. If the Secret exists, its data is kept. Otherwise the new bundle also holds the previous
CA, because pods go on serving the previous certificate until the kubelet updates their files.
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

{{/*
The CA of an existing Secret, in base64. It is empty when an injector writes the caBundle, because Helm 4 fails an
upgrade if another manager has changed a field that the chart sets.
*/}}
{{- define "runtimefit.existingCaBundle" -}}
{{- $secret := lookup "v1" "Secret" .Release.Namespace (include "runtimefit.secretName" .) -}}
{{- $injected := regexMatch "inject" (keys .Values.webhook.annotations | join " ") -}}
{{- if .Values.certificate.existing.caBundle -}}
{{- b64enc .Values.certificate.existing.caBundle -}}
{{- else if not $injected -}}
{{- required "the API server needs the certificate's CA: set certificate.existing.caBundle, or put ca.crt in the Secret" (get ($secret.data | default dict) "ca.crt") -}}
{{- end -}}
{{- end -}}
