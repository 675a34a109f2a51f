{{- $name := include "runtimefit.fullname" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
rules:
  - { apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch] }
  - { apiGroups: [""], resources: [nodes], verbs: [list, watch] }
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools, pinnedimagesets]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "runtimefit.labels" . | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }} }
