{{- define "clusterfit.namespaceRules" }}
- {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE]}
- {apiGroups: [""], apiVersions: [v1], resources: [namespaces/status, namespaces/finalize], operations: [UPDATE]}
{{- end }}

{{- define "clusterfit.rangeKeys" -}}
['uid-range', 'supplemental-groups', 'mcs'].map(name, 'openshift.io/sa.scc.' + name)
{{- end }}

{{- /* Other updates, those of a deletion among them, are never sent. */}}
{{- define "clusterfit.namespaceDue" }}
{{- $isKubernetes := eq (include "clusterfit.platform" .) "kubernetes" }}
- name: something-is-due
  expression: |-
    oldObject == null ||
    oldObject.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' && !object.metadata.?labels[?'clusterfit/mode'].hasValue()
    {{- if $isKubernetes }} ||
    {{ include "clusterfit.rangeKeys" . }}.exists(key,
      object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
    request.?subResource.orValue('') == '' && !has(object.metadata.deletionTimestamp) &&
      !object.metadata.?annotations[?'openshift.io/sa.scc.uid-range'].hasValue()
    {{- end }}
{{- /* Once new namespaces are enforced on Kubernetes, a tenant must not get round that by a name. */}}
- name: outside-the-platform
  expression: |-
    {{- if and $isKubernetes .Values.enforce }}
    oldObject == null ||
    {{- end }}
    object.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' ||
    ![object.metadata.?name.orValue('')].exists(name,
      {{ include "clusterfit.isPlatformName" . }})
{{- end }}

{{- define "clusterfit.rangeAtStake" }}
{{- /* With generateName, the label that holds a namespace's name is the sender's own, and could lead past a selector. */}}
- name: chosen-without-permission-or-lost-while-enforced
  expression: |-
    !has(object.metadata.name) && object.metadata.?labels[?'kubernetes.io/metadata.name'].hasValue() ||
    oldObject != null && oldObject.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' && (
      !object.metadata.?labels[?'clusterfit/mode'].hasValue() ||
      {{ include "clusterfit.rangeKeys" . }}.exists(key,
        oldObject.metadata.?annotations[?key].hasValue() && !object.metadata.?annotations[?key].hasValue())) ||
    {{ include "clusterfit.rangeKeys" . }}.exists(key,
      object.metadata.?annotations[?key].hasValue() &&
      (oldObject == null || object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) &&
    !{{ include "clusterfit.maySetRanges" . }}
{{- end }}

{{- $isKubernetes := eq (include "clusterfit.platform" .) "kubernetes" }}
{{- $ofNew := .Values.enforce | ternary "enforce" "warn" }}
{{- $common := dict "root" . "judges" "namespaces" "kind" "mutate" "rules" (include "clusterfit.namespaceRules" .)
  "reads" "- {apiVersion: v1, kind: Namespace}"
  "settings" (dict "pods" (dict "action" "repair") "owners" (dict "action" "ignore") "namespaces" (dict "pool" .Values.pool "mode" $ofNew)) }}

{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-namespaces" "notIn" (list "exempt") "audits" $isKubernetes "failsClosed" (and $isKubernetes .Values.enforce)
  "conditions" (include "clusterfit.namespaceDue" .)) $common) }}

{{- if $isKubernetes }}
{{- /* The same policy, for the few requests that must not slip through an outage. By its name it runs first. */}}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-chosen-ranges" "notIn" (list "exempt") "failsClosed" true "seesEveryName" true
  "conditions" (include "clusterfit.rangeAtStake" .)) $common) }}
{{- end }}
---
{{- /* The API server guards the label itself, so that holds while our server is down. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: clusterfit-mode
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules: {{- include "clusterfit.namespaceRules" . | trim | nindent 6 }}
  variables:
    - name: ofNew
      expression: "'{{ $ofNew }}'"
    - name: before
      expression: "oldObject == null ? variables.ofNew : oldObject.metadata.?labels[?'clusterfit/mode'].orValue('warn')"
    - name: after
      expression: "object.metadata.?labels[?'clusterfit/mode'].orValue(oldObject == null ? variables.ofNew : 'warn')"
  validations:
    - expression: variables.after == variables.before || variables.after in ['warn', 'enforce', 'exempt']
      message: The label clusterfit/mode must be warn, enforce or exempt.
    - expression: variables.after == variables.before || {{ include "clusterfit.maySetRanges" . }}
      message: Setting the label clusterfit/mode needs cluster-wide update on rangeallocations.security.openshift.io.
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: clusterfit-mode
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
spec:
  policyName: clusterfit-mode
  validationActions: [Deny]
