{{- $name := include "runtimefit.fullname" . }}
{{- $ports := ternary .Values.hostPorts .Values.ports .Values.hostNetwork }}
{{- $image := .Values.image -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "runtimefit.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ .Values.replicaCount }}
  {{- end }}
  strategy:
    # On the host's network a node holds one pod, so there may be no room for an extra one.
    rollingUpdate: { maxSurge: 1, maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }} }
  selector:
    matchLabels:
      {{- include "runtimefit.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "runtimefit.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge (dict "checksum/config" (toJson .Values.config | sha256sum)) .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default $name | quote }}
      terminationGracePeriodSeconds: {{ add .Values.drainSeconds 10 }}
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toJson }}
      {{- with .Values.tolerations }}
      tolerations: {{ toJson . }}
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
          {{- if $image.digest }}
          image: {{ printf "%s@%s" $image.repository $image.digest | quote }}
          {{- else }}
          image: {{ printf "%s:%s" $image.repository ($image.tag | default .Chart.AppVersion | toString) | quote }}
          {{- end }}
          imagePullPolicy: {{ $image.pullPolicy }}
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
          env:
            - { name: NODE_OPTIONS, value: {{ .Values.nodeOptions | quote }} }
          ports:
            - { name: https, containerPort: {{ $ports.webhook }} }
            - { name: ops, containerPort: {{ $ports.ops }} }
          startupProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /readyz, port: ops }
            periodSeconds: 3
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /healthz, port: ops }
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{ toJson .Values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - { name: tls, mountPath: /etc/runtimefit/tls, readOnly: true }
            - { name: config, mountPath: /etc/runtimefit/config, readOnly: true }
      volumes:
        - name: tls
          secret:
            secretName: {{ include "runtimefit.secretName" . | quote }}
        - name: config
          configMap:
            name: {{ $name }}
