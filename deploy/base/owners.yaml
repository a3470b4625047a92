# This policy sees every kind, so the cluster must be able to work without it. Leave failurePolicy at Ignore.
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  name: clusterfit-owners
  labels: {clusterfit/judges: owners}
spec:
  module: registry://registry.example.com/policies/clusterfit:v0.2.0
  policyServer: clusterfit
  mutating: true
  backgroundAudit: false
  failurePolicy: Ignore
  timeoutEvalSeconds: 5
  namespaceSelector:
    matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system]}
  settings:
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
    # Nearly every Pod has such an owner. The API server answers this itself, which saves a call and a round trip.
    - name: not-a-pod-with-a-permitted-owner
      expression: |-
        !(oldObject == null && request.kind.group == '' && request.kind.kind == 'Pod' &&
          size(object.metadata.?ownerReferences.orValue([])) == 1 &&
          object.metadata.ownerReferences.all(owner,
            [owner.apiVersion, owner.kind] in [
              ['apps/v1', 'ReplicaSet'], ['apps/v1', 'StatefulSet'], ['apps/v1', 'DaemonSet'], ['batch/v1', 'Job']] &&
            authorizer.group(owner.apiVersion.split('/')[0]).resource(owner.kind.lowerAscii() + 's')
              .subresource('finalizers').namespace(request.namespace).name(owner.name).check('update').allowed()))
