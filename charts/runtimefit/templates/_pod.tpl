{{/* The parts that all of the chart's pods have in common. */}}

{{- define "runtimefit.image" -}}
{{- $image := .Values.image -}}
{{- $tag := $image.tag -}}
{{- if kindIs "float64" $tag -}}
{{- /* Helm reads an unquoted number as a float, which prints with an exponent and holds 15 digits exactly. */ -}}
{{- $tag = printf "%.0f" $tag -}}
{{- if gt (len $tag) 15 -}}
{{- fail "image.tag was read as a number, and is too long to be read exactly. Put it in quotes" -}}
{{- end -}}
{{- end -}}
{{- if $image.digest -}}
{{- printf "%s@%s" $image.repository $image.digest -}}
{{- else -}}
{{- printf "%s:%s" $image.repository (toString $tag | default .Chart.AppVersion) -}}
{{- end -}}
{{- end -}}

{{- define "runtimefit.podFields" -}}
enableServiceLinks: false
automountServiceAccountToken: true
{{- $secrets := list }}
{{- /* Parent charts write global.imagePullSecrets as names or as {name: ...}, in a list or alone. */}}
{{- $global := .Values.global.imagePullSecrets | default list }}
{{- range concat .Values.imagePullSecrets (ternary $global (list $global) (kindIs "slice" $global)) }}
{{- $secrets = append $secrets (ternary . (dict "name" .) (kindIs "map" .)) }}
{{- end }}
{{- with uniq $secrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
securityContext: {{ toJson .Values.podSecurityContext }}
nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toJson }}
{{- with .Values.tolerations }}
tolerations: {{ toJson . }}
{{- end }}
{{- with .Values.dnsPolicy }}
dnsPolicy: {{ . }}
{{- end }}
{{- with .Values.dnsConfig }}
dnsConfig: {{ toJson . }}
{{- end }}
{{- end -}}

{{/* For the pods that run once. They leave out the webhook's pod affinity, which is about its own replicas. */}}
{{- define "runtimefit.jobFields" -}}
restartPolicy: Never
{{ include "runtimefit.podFields" . }}
{{- with (.Values.affinity).nodeAffinity }}
affinity: {{ toJson (dict "nodeAffinity" .) }}
{{- end }}
{{- end -}}

{{- define "runtimefit.containerFields" -}}
{{- $security := deepCopy .Values.securityContext -}}
{{- /*
The kubelet takes the user from the image but not the group, which is then 0 unless the image's /etc/passwd has the user.
The group is set on the container because containerd refuses a pod-level group without a user. OpenShift chooses both.
*/ -}}
{{- $isOpenShift := or (.Capabilities.APIVersions.Has "security.openshift.io/v1") (eq .Values.certificate.mode "openshift") -}}
{{- if not (or $isOpenShift (hasKey $security "runAsGroup") (hasKey .Values.podSecurityContext "runAsGroup")) -}}
{{- $_ := set $security "runAsGroup" 65532 -}}
{{- end -}}
image: {{ include "runtimefit.image" . | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
securityContext: {{ toJson $security }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end -}}

{{/* Takes the context and a map of the container's own variables. A variable in extraEnv replaces ours of the same name. */}}
{{- define "runtimefit.env" -}}
{{- $values := (first .).Values -}}
{{- $own := last . -}}
{{- range $name, $url := dict "HTTPS_PROXY" $values.proxy.httpsProxy "HTTP_PROXY" $values.proxy.httpProxy -}}
{{- if $url -}}
{{- $_ := set $own $name $url -}}
{{- end -}}
{{- end -}}
{{- $names := list -}}
{{- range $values.extraEnv -}}
{{- $names = append $names .name -}}
{{- end -}}
{{- if or $own.HTTPS_PROXY $own.HTTP_PROXY (has "HTTPS_PROXY" $names) (has "HTTP_PROXY" $names) -}}
{{- /* The kubelet expands the variable, so that requests to the API server do not go through the proxy. */ -}}
{{- $_ := set $own "NO_PROXY" (list "$(KUBERNETES_SERVICE_HOST)" $values.proxy.noProxy | compact | join ",") -}}
{{- end -}}
{{- range $names -}}
{{- $_ := unset $own . -}}
{{- end -}}
{{- $env := list -}}
{{- range $name, $value := $own -}}
{{- $env = append $env (dict "name" $name "value" $value) -}}
{{- end -}}
{{- concat $env $values.extraEnv | toYaml -}}
{{- end -}}

{{/* The files in the ConfigMap. The server reads them once, so the Deployment rolls its pods when they change. */}}
{{- define "runtimefit.files" -}}
{{- $config := deepCopy .Values.config -}}
{{- if not .Values.webhook.enabled -}}
{{- $_ := set $config "mode" "no-webhook" -}}
{{- else if eq (toString $config.mode) "no-webhook" -}}
{{- fail "config.mode is no-webhook, in which the server does not start. Set webhook.enabled to false, or choose another mode" -}}
{{- end -}}
{{- $files := dict "config.yaml" (printf "%s\n" (toYaml $config)) -}}
{{- range $name, $content := dict
  "client-ca.crt" .Values.certificate.client.caBundle
  "registry-ca.crt" .Values.registry.caBundle
  "registries.conf" .Values.registry.mirrors -}}
{{- if $content -}}
{{- $_ := set $files $name $content -}}
{{- end -}}
{{- end -}}
{{- toYaml $files -}}
{{- end -}}

{{/* Takes the context and whether the pod reads images. */}}
{{- define "runtimefit.volumes" -}}
- name: config
  configMap:
    name: {{ include "runtimefit.fullname" (first .) | quote }}
{{- if last . }}
{{- include "runtimefit.registryVolumes" (first .) }}
{{- end }}
{{- range (first .).Values.extraVolumes }}
- {{ toJson . }}
{{- end }}
{{- end -}}

{{/* Takes the context and whether the pod reads images. */}}
{{- define "runtimefit.volumeMounts" -}}
- { name: config, mountPath: /etc/runtimefit/config, readOnly: true }
{{- if last . }}
{{- range include "runtimefit.registryVolumes" (first .) | fromYamlArray }}
- { name: {{ .name }}, mountPath: /etc/runtimefit/{{ .name }}, readOnly: true }
{{- end }}
{{- end }}
{{- range (first .).Values.extraVolumeMounts }}
- {{ toJson . }}
{{- end }}
{{- end -}}
