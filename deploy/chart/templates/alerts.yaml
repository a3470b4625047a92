{{- if .Values.alerts.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: clusterfit
  namespace: {{ .Values.kubewardenNamespace | quote }}
  labels: {{- merge (include "clusterfit.labels" . | fromYaml) .Values.alerts.labels | toYaml | nindent 4 }}
spec:
  groups:
    - name: clusterfit
      rules:
        - alert: ClusterfitBlocksRequests
          expr: sum(rate(apiserver_admission_webhook_rejection_count{name=~".*clusterfit-.*", error_type="calling_webhook_error"}[5m])) > 0
          for: 2m
          labels: {severity: critical}
          annotations: {summary: "clusterfit's server does not answer, so enforced namespaces get no pods."}
        - alert: ClusterfitMissesRequests
          expr: sum(rate(apiserver_admission_webhook_fail_open_count{name=~".*clusterfit-.*"}[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "Requests pass with no warning and no range, since clusterfit's server does not answer in time."}
        - alert: ClusterfitIsSlow
          expr: >-
            histogram_quantile(0.99, sum by (le) (
              rate(apiserver_admission_webhook_admission_duration_seconds_bucket{name=~".*clusterfit-.*"}[5m]))) > 1
          for: 15m
          labels: {severity: warning}
          annotations: {summary: "One request in a hundred waits more than a second for clusterfit."}
        - alert: ClusterfitRefusesPods
          expr: >-
            sum by (resource_namespace) (rate(kubewarden_policy_evaluations_total{policy_name=~".*clusterfit-pods-enforce.*",
              resource_kind="Pod", accepted="false", request_origin="validate"}[20m])) > 0
          for: 30m
          labels: {severity: warning}
          annotations: {summary: "A controller's Pods keep being refused. `clusterfit why` in that namespace tells why."}
{{- end }}
