apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-pods
  labels: {clusterfit/judges: pods}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: true
  backgroundAudit: true
  failurePolicy: Ignore
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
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
