{{- define "clusterfit.podRules" }}
- {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
- {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers, pods/resize], operations: [UPDATE]}
{{- end }}

{{- define "clusterfit.workloadRules" }}
- {apiGroups: [""], apiVersions: [v1], resources: [replicationcontrollers], operations: [CREATE, UPDATE]}
- {apiGroups: [apps], apiVersions: [v1], resources: [deployments, replicasets, statefulsets, daemonsets], operations: [CREATE, UPDATE]}
- {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
{{- if eq (include "clusterfit.platform" .) "openshift" }}
{{- /* The audit scanner gives up on a policy that names a missing resource, but passes over a rule with a wildcard. */}}
- {apiGroups: [apps.openshift.io], apiVersions: ["*"], resources: [deploymentconfigs], operations: [CREATE, UPDATE]}
{{- end }}
{{- range .Values.pods.extraRules }}
- {{ toJson . }}
{{- end }}
{{- end }}

{{- define "clusterfit.claimRule" }}
- {apiGroups: [""], apiVersions: [v1], resources: [persistentvolumeclaims], operations: [CREATE]}
{{- end }}

{{- define "clusterfit.podReads" }}
- {apiVersion: v1, kind: Namespace}
- {apiVersion: v1, kind: PersistentVolumeClaim}
{{- if eq (include "clusterfit.platform" .) "openshift" }}
- {apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints}
{{- end }}
{{- end }}

{{- /* Scaling, clean-up and a database's failover are never sent, so they go on whatever the server does. */}}
{{- define "clusterfit.podChanged" }}
- name: pod-or-template-changed
  expression: |-
    request.operation == 'CREATE' || (
      request.kind.kind == 'Pod' ? (
        object.spec != oldObject.spec ||
        ['openshift.io/scc', 'openshift.io/required-scc'].exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key])) :
      request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
      !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
{{- end }}

{{- /* Of the stock SCCs, only anyuid can go before the one that everyone has. The API server knows that with no round trip. */}}
{{- define "clusterfit.isPlainPod" -}}
request.operation == 'CREATE' && request.kind.kind == 'Pod' &&
![authorizer.serviceAccount(request.namespace, object.spec.?serviceAccountName.orValue('default')), authorizer].exists(who,
  who.group('security.openshift.io').resource('securitycontextconstraints')
    .namespace(request.namespace).name('anyuid').check('use').allowed())
{{- end }}

{{- define "clusterfit.repairedWithClaim" }}
- name: repaired-and-may-have-a-claim
  expression: |-
    oldObject != null && oldObject.metadata.?annotations[?'clusterfit/repaired'].hasValue() && (
      has(object.spec.volumeClaimTemplates) || !has(object.spec.template) ||
      object.spec.template.?spec.?volumes.orValue([]).exists(volume, has(volume.persistentVolumeClaim)))
{{- end }}

{{- $isOpenShift := eq (include "clusterfit.platform" .) "openshift" }}
{{- $pods := include "clusterfit.podRules" . }}
{{- $workloads := include "clusterfit.workloadRules" . }}
{{- $claims := include "clusterfit.claimRule" . }}
{{- $changed := include "clusterfit.podChanged" . }}
{{- $outsidePlatform := printf "%s\n%s" $changed (include "clusterfit.outsidePlatform" .) }}
{{- $common := dict "root" . "judges" "pods" "reads" (include "clusterfit.podReads" .) }}
{{- $shared := dict "owners" (dict "action" "ignore") "namespaces" (dict "pool" .Values.pool) }}
{{- $warn := merge (dict "pods" (dict "action" "warn")) $shared }}
{{- $enforce := merge (dict "pods" (dict "action" (dig "pods" "action" "repair" .Values.settings))) $shared }}
{{- $enforced := merge (dict "in" (list "enforce") "failsClosed" true "settings" $enforce) $common }}

{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-warn" "kind" "watch" "notIn" (list "enforce" "exempt") "audits" true "settings" $warn
  "rules" (print $pods $workloads) "conditions" $outsidePlatform) $common) }}

{{- /* A workload that was repaired keeps its IDs once its namespace is no longer enforced. No other reaches this policy. */}}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-keep" "kind" "mutate" "notIn" (list "enforce") "failsClosed" true "settings" $warn "rules" $workloads
  "conditions" (print $changed (include "clusterfit.repairedWithClaim" .))) $common) }}

{{- if $isOpenShift }}
{{- /* OpenShift has judged a Pod before we see it, so no Pod needs to wait for us. */}}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-enforce" "kind" "mutate" "audits" true "rules" (print $workloads $claims) "conditions" $changed) $enforced) }}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-explain" "kind" "watch" "in" (list "enforce") "audits" true "settings" $warn
  "rules" $pods "conditions" $changed) $common) }}
{{- else }}
{{- $isPlain := include "clusterfit.isPlainPod" . | nindent 6 }}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-enforce" "kind" "mutate" "audits" true "rules" (print $pods $workloads $claims)
  "conditions" (print $changed "\n- name: not-a-plain-pod\n  expression: |-\n    !(" $isPlain ")")) $enforced) }}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-enforce-plain" "kind" "mutate" "rules" $pods "settings" (dict "pods" (dict "notGranted" (list "anyuid")))
  "conditions" (print "- name: a-plain-pod\n  expression: |-" $isPlain)) $enforced) }}
{{- /* Kubewarden never calls a mutating policy a second time, so this one sees what later webhooks add. */}}
{{- include "clusterfit.policy" (merge (dict
  "name" "clusterfit-pods-enforce-validating" "kind" "validate" "rules" (print $pods $workloads) "conditions" $changed) $enforced) }}
{{- end }}
