{{- define "clusterfit.platform" -}}
{{- $isOpenShift := .Capabilities.APIVersions.Has "security.openshift.io/v1" -}}
{{- if and $isOpenShift (eq .Values.platform "kubernetes") -}}
{{- fail "This cluster is OpenShift, whose ranges and roles must stay its own. Set platform to openshift." -}}
{{- end -}}
{{- eq .Values.platform "auto" | ternary (ternary "openshift" "kubernetes" $isOpenShift) .Values.platform -}}
{{- end }}

{{- /* Uninstalling without Helm deletes what has the first label, and nothing else. */}}
{{- define "clusterfit.labels" -}}
app.kubernetes.io/part-of: clusterfit
clusterfit/platform: {{ include "clusterfit.platform" . }}
{{- end }}

{{- /* Whether the CEL variable `name` holds the name of a namespace that the cluster itself needs. */}}
{{- define "clusterfit.isPlatformName" -}}
name.startsWith('kube-') || name.startsWith('openshift-') || name in {{ prepend .Values.addOnNamespaces "openshift" | toJson }}
{{- end }}

{{- define "clusterfit.outsidePlatform" -}}
- name: outside-the-platform
  expression: |-
    ![request.?namespace.orValue('')].exists(name,
      {{ include "clusterfit.isPlatformName" . }})
{{- end }}

{{- define "clusterfit.maySetRanges" -}}
authorizer.group('security.openshift.io').resource('rangeallocations').check('update').allowed()
{{- end }}

{{- /*
One ClusterAdmissionPolicy. It takes `root`, `name`, `judges`, and these:
  in, notIn    the values of clusterfit/mode that it is for, or is not for
  kind         watch (it can neither change nor refuse), mutate or validate
  failsClosed  whether a request is refused while the server does not answer
  audits       whether the audit scanner uses it
  seesEveryName  whether no selector leaves out kube-system and Kubewarden's namespace
  settings     what goes over the user's settings
  reads, rules, conditions    lists, as YAML

No policy sets timeoutEvalSeconds. The server's own limit is a refusal whatever failurePolicy says, so it lies beyond these.
*/}}
{{- define "clusterfit.policy" }}
{{- $platform := include "clusterfit.platform" .root }}
{{- $settings := mergeOverwrite (deepCopy .root.Values.settings) (deepCopy .settings) (dict "platform" $platform) }}
{{- $_ := set $settings "phase" (eq .kind "validate" | ternary "validating" "mutating") }}
{{- $selector := list (dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" (list "kube-system" .root.Values.kubewardenNamespace)) }}
{{- if .seesEveryName }}{{ $selector = list }}{{ end }}
{{- $selector = append $selector (dict "key" "clusterfit/mode" "operator" (empty .in | ternary "NotIn" "In") "values" (.in | default .notIn)) }}
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: {{ .name }}
  labels:
    {{- include "clusterfit.labels" .root | nindent 4 }}
    clusterfit/judges: {{ .judges }}
  annotations:
    io.kubewarden.policy.category: {{ get (dict "pods" "Pod security" "owners" "Owner references" "namespaces" "UID ranges") .judges }}
    io.kubewarden.policy.severity: {{ eq .kind "watch" | ternary "info" "high" }}
spec:
  module: {{ .root.Values.module | quote }}
  policyServer: clusterfit
  mode: {{ eq .kind "watch" | ternary "monitor" "protect" }}
  {{- /* A watcher goes before the API server's own checks, so that its warning explains their refusal. */}}
  mutating: {{ ne .kind "validate" }}
  backgroundAudit: {{ .audits | default false }}
  failurePolicy: {{ .failsClosed | default false | ternary "Fail" "Ignore" }}
  timeoutSeconds: {{ .failsClosed | default false | ternary 10 2 }}
  {{- if .seesEveryName }}
  allowInsideAdmissionControllerNamespace: true
  {{- end }}
  namespaceSelector:
    matchExpressions: {{- toYaml $selector | nindent 6 }}
  {{- if eq .judges "namespaces" }}
  {{- /* The audit scanner knows only this selector for an object outside any namespace. */}}
  objectSelector:
    matchExpressions: {{- toYaml $selector | nindent 6 }}
  {{- end }}
  settings: {{- toYaml $settings | nindent 4 }}
  contextAwareResources: {{- .reads | trim | nindent 4 }}
  rules: {{- .rules | trim | nindent 4 }}
  matchConditions: {{- .conditions | trim | nindent 4 }}
{{- end }}
