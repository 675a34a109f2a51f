{{- include "runtimefit.applyDefaults" . -}}
{{- if and .Values.webhook.enabled .Values.alerts.enabled -}}
{{- $ours := printf "job=%q, namespace=%q" (include "runtimefit.fullname" .) .Release.Namespace -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "runtimefit.metadataWith" (list . .Values.alerts.labels) | nindent 2 }}
spec:
  groups:
    - name: runtimefit
      rules:
        - alert: RuntimefitDown
          expr: absent(runtimefit_view_age_seconds{ {{- $ours }}, resource="nodes"})
          for: 5m
          labels: { severity: critical }
          annotations:
            summary: No runtimefit pod is running and able to list the nodes. Read the pods' events and logs.
        # This reads the API server's own metric, so it cannot fire where rules are limited to their own namespace.
        - alert: RuntimefitSkipped
          expr: sum(increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]runtimefit[.]dev"}[10m])) > 0
          for: 15m
          labels: { severity: warning }
          annotations:
            summary: The API server admits writes without runtimefit's answer. The API server's log has the cause.
        - alert: RuntimefitErrors
          expr: sum(increase(runtimefit_errors_total{ {{- $ours }}, code=~"5.."}[10m])) > 0
          labels: { severity: warning }
          annotations:
            summary: runtimefit failed to judge a request, so the failure policy decided. Its log has the cause.
        - alert: RuntimefitNotJudged
          expr: sum by (reason) (increase(runtimefit_not_judged_total{ {{- $ours -}} }[10m])) > 0
          labels: { severity: warning }
          annotations:
            summary: runtimefit answered a request without judging it, because it was too costly or the server was busy. Its log names the object.
        - alert: RuntimefitViewStale
          expr: max by (resource) (runtimefit_view_age_seconds{ {{- $ours -}} }) > 300
          for: 5m
          labels: { severity: warning }
          annotations:
            summary: runtimefit has not heard from the API server for 10 minutes, so its decisions use old data. Check its RBAC and its route to the API server.
        - alert: RuntimefitCertificateExpiring
          expr: min(runtimefit_certificate_expiry_timestamp_seconds{ {{- $ours -}} }) - time() < 14 * 86400
          for: 1h
          labels: { severity: warning }
          annotations:
            summary: runtimefit's certificate expires within 14 days. Renew it.
{{- end }}
