{{- /* A worker mostly waits for the API server. With the default of one for each core, quick requests queue behind slow ones. */}}
{{- $env := dict "KUBEWARDEN_WORKERS" "16" "KUBEWARDEN_POLICY_TIMEOUT" "15" }}
{{- $spec := dict "serviceAccountName" "clusterfit" "priorityClassName" "clusterfit" }}
{{- range $key, $value := .Values.server }}{{ if $value }}{{ $_ := set $spec $key $value }}{{ end }}{{ end }}
{{- range .Values.server.env }}{{ $_ := unset $env .name }}{{ end }}
{{- range $name, $value := $env }}{{ $_ := set $spec "env" (append ($spec.env | default list) (dict "name" $name "value" $value)) }}{{ end }}
{{- /* A server of our own, so that no other policy gets this RBAC and none can stall ours. */}}
apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: clusterfit
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
spec: {{- toYaml $spec | nindent 2 }}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: clusterfit
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
value: 1000000000
description: Enforced namespaces get no pods without clusterfit's policy-server.
---
{{- /* Our questions must not queue behind the requests that wait for their answers. The workers bound how many there are. */}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: clusterfit
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
spec:
  matchingPrecedence: 100
  priorityLevelConfiguration: {name: exempt}
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {name: clusterfit, namespace: {{ .Values.kubewardenNamespace | quote }}}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: [get, create], clusterScope: true, namespaces: ["*"]}
