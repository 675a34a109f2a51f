{{/* What each entry of the webhook configurations is sent. */}}

{{- define "runtimefit.namespaced" -}}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ concat (list .Release.Namespace "kube-system") .Values.namespaces.exclude | uniq | toJson }}
    - { key: runtimefit.dev/ignore, operator: NotIn, values: ["true"] }
    {{- if .Values.namespaces.optIn }}
    - { key: runtimefit.dev/enabled, operator: In, values: ["true"] }
    {{- end }}
{{- end -}}

{{- define "runtimefit.entry.pods" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.pods }}
rules:
  - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE] }
{{ include "runtimefit.namespaced" . }}
objectSelector:
  matchExpressions:
    - { key: runtimefit.dev/ignore, operator: NotIn, values: ["true"] }
matchConditions:
  - name: has-a-class
    expression: object.spec.?runtimeClassName.orValue("") != ""
{{- end -}}

{{- define "runtimefit.entry.pods-applied-again" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.podsAppliedAgain }}
rules:
  - { apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [UPDATE] }
{{ include "runtimefit.namespaced" . }}
matchConditions:
  - name: we-placed-it
    expression: >-
      has(oldObject.spec.runtimeClassName) && has(oldObject.metadata.annotations) &&
      "runtimefit.dev/placement" in oldObject.metadata.annotations
  - name: placement-differs
    expression: >-
      object.spec.?nodeSelector != oldObject.spec.?nodeSelector || object.spec.?affinity != oldObject.spec.?affinity
{{- end -}}

{{/* Takes the path to a pod template. */}}
{{- define "runtimefit.templateConditions" -}}
matchConditions:
  - name: has-a-class
    expression: object.{{ . }}.?spec.?runtimeClassName.orValue("") != ""
  - name: new-or-changed
    expression: oldObject == null || object.{{ . }} != oldObject.{{ . }}
{{- end -}}

{{- define "runtimefit.entry.workloads" -}}
failurePolicy: Ignore
rules:
  - apiGroups: [apps]
    apiVersions: [v1]
    resources: [deployments, statefulsets, daemonsets, replicasets]
    operations: [CREATE, UPDATE]
  - { apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE] }
  - { apiGroups: [batch], apiVersions: [v1], resources: [jobs], operations: [CREATE, UPDATE] }
{{ include "runtimefit.namespaced" . }}
{{ include "runtimefit.templateConditions" "spec.?template" }}
{{- end -}}

{{- define "runtimefit.entry.cronjobs" -}}
failurePolicy: Ignore
rules:
  - { apiGroups: [batch], apiVersions: [v1], resources: [cronjobs], operations: [CREATE, UPDATE] }
{{ include "runtimefit.namespaced" . }}
{{ include "runtimefit.templateConditions" "spec.jobTemplate.spec.?template" }}
{{- end -}}

{{- define "runtimefit.entry.runtimeclasses" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.runtimeClasses }}
rules:
  - apiGroups: [node.k8s.io]
    apiVersions: [v1, v1beta1, v1alpha1]
    resources: [runtimeclasses]
    operations: [CREATE, UPDATE]
{{- end -}}

{{- define "runtimefit.entry.pinnedimagesets" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.pinnedImageSets }}
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    apiVersions: [v1, v1alpha1]
    resources: [pinnedimagesets]
    operations: [CREATE, UPDATE]
{{- end -}}

{{- define "runtimefit.entry.machineconfigpools" -}}
failurePolicy: {{ .Values.webhook.failurePolicy.machineConfigPools }}
rules:
  - apiGroups: [machineconfiguration.openshift.io]
    apiVersions: [v1]
    resources: [machineconfigpools]
    operations: [CREATE, UPDATE]
matchConditions:
  - name: sets-changed
    expression: >-
      oldObject == null
      ? object.?spec.?pinnedImageSets.hasValue()
      : object.?spec.?pinnedImageSets != oldObject.?spec.?pinnedImageSets
{{- end -}}
