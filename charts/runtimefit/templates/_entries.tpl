{{/* For each entry of the two webhook configurations, the requests that the API server sends to it. */}}

{{- define "runtimefit.scope" -}}
{{ (.Values.config.pods).scope | default "class" }}
{{- end -}}

{{/*
The match condition that follows config.pods.scope. It takes the scope, and the CEL path to a pod's spec.
Under the scope "all" there is no condition.
*/}}
{{- define "runtimefit.inScope" -}}
{{- $hasClass := printf `%s.?runtimeClassName.orValue("") != ""` .spec -}}
{{- if eq .scope "class" -}}
- name: has-a-class
  expression: {{ $hasClass }}
{{- else if eq .scope "windows" -}}
- name: has-a-class-or-asks-for-windows
  expression: >-
    {{ $hasClass }} ||
    {{ .spec }}.?os.?name.orValue("") == "windows" ||
    {{ .spec }}.?nodeSelector[?"kubernetes.io/os"].orValue("") == "windows" ||
    {{ .spec }}.?nodeSelector[?"beta.kubernetes.io/os"].orValue("") == "windows" ||
    {{ .spec }}.?nodeSelector[?"node.kubernetes.io/windows-build"].hasValue() ||
    {{ .spec }}.?affinity.?nodeAffinity.?requiredDuringSchedulingIgnoredDuringExecution.?nodeSelectorTerms.orValue([])
    .exists(term, term.?matchExpressions.orValue([]).exists(wanted,
    wanted.key in ["kubernetes.io/os", "beta.kubernetes.io/os"]
    ? wanted.operator == "In" && "windows" in wanted.?values.orValue([]) ||
    wanted.operator == "NotIn" && "linux" in wanted.?values.orValue([])
    : wanted.key == "node.kubernetes.io/windows-build" && wanted.operator in ["In", "Exists", "Gt", "Lt"]))
{{- end -}}
{{- end -}}

{{/* GKE reports a webhook as unsafe unless it leaves out both system namespaces and each of its rules has a scope. */}}
{{- define "runtimefit.namespaced" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list .Release.Namespace "kube-system" "kube-node-lease") .Values.namespaces.exclude | uniq | toJson }}
    - { key: runtimefit.dev/ignore, operator: NotIn, values: ["true"] }
    {{- if .Values.namespaces.optIn }}
    - { key: runtimefit.dev/enabled, operator: In, values: ["true"] }
    {{- end }}
{{- end -}}

{{- define "runtimefit.entry.pods" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.pods }}
rules:
  - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced }
{{ include "runtimefit.namespaced" . }}
objectSelector:
  matchExpressions:
    - { key: runtimefit.dev/ignore, operator: NotIn, values: ["true"] }
{{- with include "runtimefit.inScope" (dict "scope" (include "runtimefit.scope" .) "spec" "object.spec") }}
matchConditions:
  {{- . | nindent 2 }}
{{- end }}
{{- end -}}

{{- define "runtimefit.entry.pods-applied-again" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.podsAppliedAgain }}
rules:
  - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE], scope: Namespaced }
{{ include "runtimefit.namespaced" . }}
matchConditions:
  - name: we-placed-it
    expression: >-
      {{- if eq (include "runtimefit.scope" .) "class" }}
      has(oldObject.spec.runtimeClassName) &&
      {{- end }}
      has(oldObject.metadata.annotations) && "runtimefit.dev/placement" in oldObject.metadata.annotations
  - name: placement-differs
    expression: >-
      object.spec.?nodeSelector != oldObject.spec.?nodeSelector || object.spec.?affinity != oldObject.spec.?affinity ||
      object.spec.?tolerations != oldObject.spec.?tolerations
{{- end -}}

{{/* The match conditions for a workload. It takes the scope, and the CEL path from the workload to its pod template. */}}
{{- define "runtimefit.templateConditions" -}}
matchConditions:
  {{- with include "runtimefit.inScope" (dict "scope" .scope "spec" (printf "object.%s.?spec" .template)) }}
  {{- . | nindent 2 }}
  {{- end }}
  - name: new-or-changed
    expression: oldObject == null || object.{{ .template }} != oldObject.{{ .template }}
{{- end -}}

{{- define "runtimefit.entry.workloads" -}}
failurePolicy: Ignore
rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    operations: [CREATE, UPDATE]
    scope: Namespaced
  - { apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE], scope: Namespaced }
  - { apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE, UPDATE], scope: Namespaced }
{{ include "runtimefit.namespaced" . }}
{{ include "runtimefit.templateConditions" (dict "scope" (include "runtimefit.scope" .) "template" "spec.?template") }}
{{- end -}}

{{- define "runtimefit.entry.cronjobs" -}}
failurePolicy: Ignore
rules:
  - { apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE], scope: Namespaced }
{{ include "runtimefit.namespaced" . }}
{{ include "runtimefit.templateConditions" (dict "scope" (include "runtimefit.scope" .) "template" "spec.jobTemplate.spec.?template") }}
{{- end -}}

{{- define "runtimefit.entry.runtimeclasses" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.runtimeClasses }}
rules:
  - apiGroups: [node.k8s.io]
    apiVersions: [v1, v1beta1, v1alpha1]
    resources: [runtimeclasses]
    operations: [CREATE, UPDATE]
    scope: Cluster
{{- end -}}

{{- define "runtimefit.entry.pinnedimagesets" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.pinnedImageSets }}
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    apiVersions: [v1, v1alpha1]
    resources: [pinnedimagesets]
    operations: [CREATE, UPDATE]
    scope: Cluster
{{- end -}}

{{- define "runtimefit.entry.machineconfigpools" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.machineConfigPools }}
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    apiVersions: [v1]
    resources: [machineconfigpools]
    operations: [CREATE, UPDATE]
    scope: Cluster
matchConditions:
  - name: sets-changed
    expression: >-
      oldObject == null
      ? object.?spec.?pinnedImageSets.hasValue()
      : object.?spec.?pinnedImageSets != oldObject.?spec.?pinnedImageSets
{{- end -}}
