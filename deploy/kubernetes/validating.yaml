# Kubewarden never calls a mutating policy a second time, so each has a validating twin that sees the final object.
# Give both the same settings and rules.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods-validating
  labels: {clusterfit/judges: pods}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: false
  backgroundAudit: false
  failurePolicy: Ignore
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
    phase: validating
    pods: {action: warn}
    owners: {action: ignore}
  contextAwareResources:
    - {apiVersion: v1, kind: Namespace}
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods, replicationcontrollers], operations: [CREATE, UPDATE]}
    - {apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers, pods/resize], operations: [UPDATE]}
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [deployments, replicasets, statefulsets, daemonsets]
      operations: [CREATE, UPDATE]
    - {apiGroups: [batch], apiVersions: [v1], resources: [jobs, cronjobs], operations: [CREATE, UPDATE]}
  # The policy accepts these anyway. Not sending them lets scaling and clean-up go on while the server is down.
  matchConditions:
    - name: pod-or-template-changed
      expression: |-
        request.operation == 'CREATE' || (
          request.kind.kind == 'Pod' ? (
            object.spec != oldObject.spec ||
            object.metadata.?labels != oldObject.metadata.?labels ||
            object.metadata.?annotations != oldObject.metadata.?annotations) :
          request.kind.kind == 'CronJob' ? object.spec.jobTemplate != oldObject.spec.jobTemplate :
          !has(object.spec.template) || object.spec.?template != oldObject.spec.?template)
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-owners-validating
  labels: {clusterfit/judges: owners}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: false
  backgroundAudit: false
  failurePolicy: Ignore
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
    phase: validating
    pods: {action: ignore}
    owners: {action: warn}
  contextAwareResources:
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
  rules:
    - {apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: references-or-finalizers-changed
      expression: |-
        oldObject == null ? (
          has(object.metadata.ownerReferences) ||
          object.?spec.?volumeClaimTemplates.hasValue() && request.kind.kind == 'StatefulSet'
        ) : (
          object.metadata.?ownerReferences != oldObject.metadata.?ownerReferences ||
          object.metadata.?finalizers != oldObject.metadata.?finalizers ||
          request.kind.kind == 'StatefulSet' && object.spec.?volumeClaimTemplates != oldObject.spec.?volumeClaimTemplates)
    - name: not-a-pod-with-a-permitted-owner
      expression: |-
        !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
          size(object.metadata.?ownerReferences.orValue([])) == 1 &&
          object.metadata.ownerReferences.all(owner,
            [owner.apiVersion, owner.kind] in [
              ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
            authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
              .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-namespaces-validating
  labels: {clusterfit/judges: namespaces}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: false
  backgroundAudit: false
  failurePolicy: Fail
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
    phase: validating
    pods: {action: deny}
    owners: {action: ignore}
    namespaces: {pool: 1000000000-1999999999/10000}
  contextAwareResources:
    - {apiVersion: v1, kind: Namespace}
  rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [CREATE, UPDATE]}
    - {apiGroups: [""], apiVersions: [v1], resources: [namespaces/status, namespaces/finalize], operations: [UPDATE]}
  # Other updates, those of a deletion among them, go on while the server is down.
  matchConditions:
    - name: range-changed-or-due
      expression: |-
        oldObject == null ||
        ['uid-range', 'supplemental-groups', 'mcs'].map(name, 'openshift.io/sa.scc.' + name).exists(key,
          object.metadata.?annotations[?key] != oldObject.metadata.?annotations[?key]) ||
        !object.metadata.?annotations[?'openshift.io/sa.scc.uid-range'].hasValue() &&
          !has(object.metadata.deletionTimestamp)
