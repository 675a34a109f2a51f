{{- include "runtimefit.applyDefaults" . -}}
{{- define "runtimefit.serverRules" -}}
- { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch] }
- { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
- apiGroups: [machineconfiguration.openshift.io]
  resources: [machineconfigpools, pinnedimagesets]
  verbs: [list, watch]
- { apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch] }
- { apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list, watch] }
{{- if include "runtimefit.readsImages" . }}
{{ include "runtimefit.mirrorRules" . }}
{{- end }}
{{- end }}

{{- if .Values.webhook.enabled }}
{{- $name := include "runtimefit.fullname" . }}
{{- $account := include "runtimefit.serviceAccountName" . }}
{{- if .Values.serviceAccount.create }}
{{ include "runtimefit.serviceAccount" (dict "root" . "name" $account "annotations" .Values.serviceAccount.annotations) }}
{{- end }}
{{- if .Values.rbac.create }}
{{ include "runtimefit.grant" (dict "root" . "name" $name "accounts" (list $account) "rules" (include "runtimefit.serverRules" .)) }}
{{- if include "runtimefit.readsImages" . }}
{{- include "runtimefit.clusterPullSecretGrant" (dict "root" . "name" $name "account" $account) }}
{{- if .Values.registry.podPullSecrets.enabled }}
{{- $rules := `- { apiGroups: [""], resources: [secrets], verbs: [get] }` }}
{{ include "runtimefit.grant" (dict "root" . "name" (print $name "-pod-pull-secrets") "accounts" (list $account) "namespaces" .Values.registry.podPullSecrets.namespaces "rules" $rules) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
