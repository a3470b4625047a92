{{- /* These policies see every kind, so the cluster must be able to work without them. None fails closed. */}}
{{- define "clusterfit.ownerRules" }}
{{- if or .Values.owners.everyKind (eq (include "clusterfit.platform" .) "kubernetes") }}
- {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE]}
{{- else }}
{{- /* A rule for every kind would also match bindings and access reviews, which are never stored. */}}
- apiGroups: [""]
  apiVersions: [v1]
  operations: [CREATE, UPDATE]
  resources:
    {{- range list "configmaps" "endpoints" "limitranges" "namespaces" "nodes" "persistentvolumeclaims" "persistentvolumes" "pods"
      "podtemplates" "replicationcontrollers" "resourcequotas" "secrets" "serviceaccounts" "services" }}
    - {{ . }}/*
    {{- end }}
- apiVersions: [v1]
  resources: ["*/*"]
  operations: [CREATE, UPDATE]
  apiGroups:
    {{- range concat .Values.owners.apiGroups (list "admissionregistration.k8s.io" "apiextensions.k8s.io" "apiregistration.k8s.io" "apps"
      "apps.openshift.io" "autoscaling" "batch" "build.openshift.io" "console.openshift.io" "coordination.k8s.io" "discovery.k8s.io"
      "image.openshift.io" "networking.k8s.io" "policy" "rbac.authorization.k8s.io" "route.openshift.io" "scheduling.k8s.io"
      "security.openshift.io" "storage.k8s.io") | uniq | sortAlpha }}
    - {{ quote . }}
    {{- end }}
{{- /* Everything that the operator objects to has the version v1, so other versions need no list of groups. */}}
- apiGroups: ["*"]
  apiVersions: [v1alpha1, v1alpha2, v1alpha3, v1beta1, v1beta2, v1beta3, v2alpha1, v2beta1, v2, v3]
  resources: ["*/*"]
  operations: [CREATE, UPDATE]
{{- end }}
{{- /* The audit scanner passes over wildcards. Only a claim template's owners can be judged without knowing the sender. */}}
- {apiGroups: [apps], apiVersions: [v1], resources: [statefulsets], operations: [CREATE]}
{{- end }}

{{- define "clusterfit.ownerConditions" }}
- name: references-or-finalizers-changed
  expression: |-
    oldObject == null ? (
      has(object.metadata.ownerReferences) ||
      object.?spec.?volumeClaimTemplates.hasValue() && request.kind.kind == 'StatefulSet'
    ) : (
      object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
      object.metadata.?finalizers != oldObject.metadata.?finalizers ||
      request.kind.kind == 'StatefulSet' && object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates)
{{- /* Nearly every Pod has such an owner. The API server answers this itself, which saves a call and a round trip. */}}
- name: not-a-pod-with-a-permitted-owner
  expression: |-
    !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
      size(object.metadata.?ownerReferences.orValue([])) == 1 &&
      object.metadata.ownerReferences.all(owner,
        [owner.apiVersion, owner.kind] in [
          ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
        authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
          .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
{{- end }}

{{- $conditions := include "clusterfit.ownerConditions" . }}
{{- $common := dict "root" . "judges" "owners" "rules" (include "clusterfit.ownerRules" .)
  "reads" "- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}" }}
{{- $noPods := dict "action" "ignore" }}

{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-owners-warn" "kind" "watch" "notIn" (list "enforce" "exempt") "audits" true
  "settings" (dict "pods" $noPods "owners" (dict "action" "warn"))
  "conditions" (print "\n" (include "clusterfit.outsidePlatform" .) $conditions)) $common) }}

{{- /* A namespace selector matches every object that is in no namespace. */}}
{{- $scope := .Values.enforce | ternary "true" "request.?namespace.orValue('') != ''" }}
{{- $enforced := merge (dict "in" (list "enforce")
  "settings" (dict "pods" $noPods "owners" (dict "action" (dig "owners" "action" "repair" .Values.settings)))
  "conditions" (print "- name: in-scope\n  expression: " (quote $scope) $conditions)) $common }}
{{- include "clusterfit.policy" (merge (dict "name" "clusterfit-owners-enforce" "kind" "mutate" "audits" true) $enforced) }}
{{- if eq (include "clusterfit.platform" .) "kubernetes" }}
{{- include "clusterfit.policy" (merge (dict "name" "clusterfit-owners-enforce-validating" "kind" "validate") $enforced) }}
{{- end }}
