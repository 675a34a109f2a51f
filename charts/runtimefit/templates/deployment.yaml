{{- include "runtimefit.applyDefaults" . -}}
{{- if .Values.webhook.enabled }}
{{- $name := include "runtimefit.fullname" . }}
{{- $readsImages := include "runtimefit.readsImages" . }}
{{- $portsKey := ternary "hostPorts" "ports" .Values.hostNetwork }}
{{- $ports := get .Values $portsKey }}
{{- if eq (int $ports.webhook) (int $ports.ops) }}
{{- fail (printf "%s.webhook and %s.ops are both %d. The server listens on both, so give them different ports" $portsKey $portsKey (int $ports.ops)) }}
{{- end }}
{{- /*
Kubernetes scales a Deployment to 1 when an upgrade removes its replicas field. So a Deployment that had the field when
autoscaling was turned on keeps it, at whatever count is live, and an annotation records that for later upgrades.
*/}}
{{- $live := dict }}
{{- if .Values.autoscaling.enabled }}
{{- $live = lookup "apps/v1" "Deployment" .Release.Namespace $name }}
{{- $wasAutoscaled := lookup "autoscaling/v2" "HorizontalPodAutoscaler" .Release.Namespace $name }}
{{- if and $wasAutoscaled (not (dig "metadata" "annotations" "runtimefit.dev/replicas" "" $live)) }}
{{- $live = dict }}
{{- end }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
  {{- if $live }}
  annotations: { runtimefit.dev/replicas: live }
  {{- end }}
spec:
  {{- if $live }}
  replicas: {{ $live.spec.replicas }}
  {{- else if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    # On the host's network each node can hold only one pod, so there may be no room for an extra one.
    rollingUpdate: { maxSurge: 1, maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }} }
  selector:
    matchLabels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "runtimefit.labelsWith" (list . .Values.podLabels) | nindent 8 }}
        {{- if $readsImages }}
        {{- include "runtimefit.identityLabel" . | indent 8 }}
        {{- end }}
      annotations:
        {{- merge (dict "checksum/config" (include "runtimefit.files" . | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "runtimefit.serviceAccountName" . | quote }}
      priorityClassName: {{ .Values.priorityClassName | default $name | quote }}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      {{- include "runtimefit.podFields" . | nindent 6 }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}
        {{- toYaml . | nindent 8 }}
        {{- else }}
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "runtimefit.selectorLabels" $ | nindent 14 }}
        {{- end }}
        {{- end }}
      containers:
        - name: runtimefit
          {{- include "runtimefit.containerFields" . | nindent 10 }}
          args:
            - serve
            - {{ print "--host=" .Values.listenAddress | quote }}
            - --port={{ $ports.webhook }}
            - --ops-port={{ $ports.ops }}
            - --tls-cert=/etc/runtimefit/tls/tls.crt
            - --tls-key=/etc/runtimefit/tls/tls.key
            - --config=/etc/runtimefit/config/config.yaml
            - --drain={{ .Values.drainSeconds }}
            - --log-level={{ .Values.logLevel }}
            {{- with .Values.certificate.client }}
            {{- if .caBundle }}
            - --client-ca=/etc/runtimefit/config/client-ca.crt
            {{- else if .names }}
            {{- fail "certificate.client.names is set, so also set certificate.client.caBundle to the CA that signs those certificates" }}
            {{- end }}
            {{- range .names }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if $readsImages }}
            {{- include "runtimefit.checkWait" . }}
            {{- include "runtimefit.registryArgs" . | indent 12 }}
            {{- if .Values.registry.podPullSecrets.enabled }}
            - --pod-pull-secrets
            {{- end }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- /* The policy is not a flag, because stored values may pin an older image that would exit on it. */}}
            {{- $own := dict "NODE_OPTIONS" .Values.nodeOptions "RUNTIMEFIT_FAILURE_POLICY" .Values.webhook.failurePolicy.pods }}
            {{- include "runtimefit.env" (list . $own) | nindent 12 }}
          ports:
            - { name: https, containerPort: {{ $ports.webhook }} }
            - { name: ops, containerPort: {{ $ports.ops }} }
          {{- range $probe, $path := dict "startupProbe" "/healthz" "readinessProbe" "/readyz" "livenessProbe" "/healthz" }}
          {{ $probe }}:
            httpGet: { path: {{ $path }}, port: ops }
            {{- toYaml (get $.Values $probe) | nindent 12 }}
          {{- end }}
          resources: {{ toJson .Values.resources }}
          volumeMounts:
            - { name: tls, mountPath: /etc/runtimefit/tls, readOnly: true }
            {{- include "runtimefit.volumeMounts" (list . $readsImages) | nindent 12 }}
      volumes:
        - name: tls
          secret:
            secretName: {{ include "runtimefit.secretName" . | quote }}
        {{- include "runtimefit.volumes" (list . $readsImages) | nindent 8 }}
{{- end }}
