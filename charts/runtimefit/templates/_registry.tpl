{{/* What a pod needs in order to read images from registries. */}}

{{/* Gives "true" if the webhook's configuration lists a registry, and nothing otherwise. */}}
{{- define "runtimefit.readsImages" -}}
{{- if (.Values.config.images).registries }}true{{ end -}}
{{- end -}}

{{/* Takes the context and a cloud. Gives "true" if config.images.identities logs in to a host with that cloud's identity. */}}
{{- define "runtimefit.usesCloud" -}}
{{- if has (last .) (values (((first .).Values.config.images).identities | default dict)) }}true{{ end -}}
{{- end -}}

{{/* Azure's webhook gives an identity only to pods with this label. */}}
{{- define "runtimefit.identityLabel" -}}
{{- if and (include "runtimefit.usesCloud" (list . "azure")) (not (hasKey .Values.podLabels "azure.workload.identity/use")) }}
azure.workload.identity/use: "true"
{{- end }}
{{- end -}}

{{/* If the wait took the whole timeout, a slow registry would make the API server give up on the webhook. */}}
{{- define "runtimefit.checkWait" -}}
{{- $written := .Values.config.images.wait -}}
{{- $wait := ternary "1s" (toString $written | trim) (kindIs "invalid" $written) -}}
{{- if not (regexMatch "^[0-9]+([.][0-9]+)? ?(ms|s)?$" $wait) -}}
{{- fail (printf "config.images.wait is %q, which is not a duration. Write it as 1s or 500ms" $wait) -}}
{{- end -}}
{{- $milliseconds := mulf (regexFind "^[0-9.]+" $wait) (ternary 1 1000 (hasSuffix "ms" $wait)) -}}
{{- $timeout := int .Values.webhook.timeoutSeconds -}}
{{- $longest := sub (mul $timeout 1000) 500 -}}
{{- if gt $milliseconds (float64 $longest) -}}
{{- fail (printf "config.images.wait is %s, which leaves the webhook too little of its %ds timeout to answer in. Set config.images.wait to at most %dms, or raise webhook.timeoutSeconds" $wait $timeout $longest) -}}
{{- end -}}
{{- end -}}

{{/* The flags that `serve` and `audit` share, as list items. */}}
{{- define "runtimefit.registryArgs" -}}
{{- with .Values.registry }}
{{- if and .caBundle .caConfigMap.name }}
{{- fail "registry.caBundle and registry.caConfigMap.name are both set. Put all of the certificates in one of them" }}
{{- end }}
{{- if .pullSecret }}
- --authfile=/etc/runtimefit/pull-secret/.dockerconfigjson
{{- end }}
{{- if .clusterPullSecret }}
- --cluster-pull-secret
{{- end }}
{{- if .caBundle }}
- --ca-file=/etc/runtimefit/config/registry-ca.crt
{{- else if .caConfigMap.name }}
- --ca-file=/etc/runtimefit/registry-ca/{{ .caConfigMap.key }}
{{- end }}
{{- if .plainHttp }}
- --plain-http
{{- end }}
{{- if .mirrors }}
- --mirrors=/etc/runtimefit/config/registries.conf
{{- end }}
{{- end }}
{{- end -}}

{{/* The kubelet updates these files when their Secret or ConfigMap changes, which it would not do under a subPath. */}}
{{- define "runtimefit.registryVolumes" -}}
{{- with .Values.registry.pullSecret }}
- name: pull-secret
  secret: { secretName: {{ quote . }} }
{{- end }}
{{- with .Values.registry.caConfigMap.name }}
- name: registry-ca
  configMap: { name: {{ quote . }} }
{{- end }}
{{- end -}}

{{- define "runtimefit.mirrorRules" -}}
- apiGroups: [config.openshift.io]
  resources: [imagedigestmirrorsets, imagetagmirrorsets]
  verbs: [list]
- { apiGroups: [operator.openshift.io], resources: [imagecontentsourcepolicies], verbs: [list] }
{{- end -}}

{{/* Takes root (the context), name and account. The role is bound in openshift-config alone. */}}
{{- define "runtimefit.clusterPullSecretGrant" -}}
{{- if .root.Values.registry.clusterPullSecret }}
{{- $rules := `- { apiGroups: [""], resources: [secrets], resourceNames: [pull-secret], verbs: [get] }` }}
{{ include "runtimefit.grant" (dict "root" .root "name" (print .name "-cluster-pull-secret") "accounts" (list .account) "namespaces" (list "openshift-config") "rules" $rules) }}
{{- end }}
{{- end -}}

{{/* The TCP ports of the registries, mirrors and proxies that the values name, as a JSON list. */}}
{{- define "runtimefit.registryPorts" -}}
{{- /* Token services and the storage that a registry redirects to are on the usual ports. */ -}}
{{- $ports := ternary (list 443) (list 443 80) (empty .Values.registry.plainHttp) -}}
{{- $hosts := (.Values.config.images).registries | default list -}}
{{- $hosts = concat $hosts (keys ((.Values.config.images).identities | default dict) | sortAlpha) -}}
{{- range regexFindAll `location\s*=\s*["'][^"'/]+` .Values.registry.mirrors -1 -}}
{{- $hosts = append $hosts . -}}
{{- end -}}
{{- range compact (list .Values.proxy.httpsProxy .Values.proxy.httpProxy) -}}
{{- $url := urlParse . -}}
{{- $hosts = append $hosts (ternary $url.host (ternary ":443" ":80" (eq $url.scheme "https")) (regexMatch ":[0-9]+$" $url.host)) -}}
{{- end -}}
{{- range $hosts -}}
{{- $port := regexFind ":[0-9*?]+$" (trim .) | trimPrefix ":" -}}
{{- if regexMatch "^[0-9]+$" $port -}}
{{- $ports = append $ports (atoi $port) -}}
{{- else if and $port (not $.Values.networkPolicy.extraEgress) -}}
{{- fail (printf "the NetworkPolicy cannot tell which ports %q in config.images.registries means. Open them in networkPolicy.extraEgress" .) -}}
{{- end -}}
{{- end -}}
{{- uniq $ports | toJson -}}
{{- end -}}
