# Allocates ranges, and guards them from the start: a range chosen while pods only get warnings would stay.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-namespaces
  labels: {clusterfit/judges: namespaces}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: true
  backgroundAudit: true
  failurePolicy: Fail
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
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
