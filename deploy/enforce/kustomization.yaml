# `make deploy` writes this from deploy/chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-namespaces, labelSelector: clusterfit/platform=kubernetes}
  patch: |
    - {op: replace, path: /spec/failurePolicy, value: Fail}
    - {op: replace, path: /spec/timeoutSeconds, value: 10}
    - {op: replace, path: /spec/settings/namespaces/mode, value: enforce}
    - op: replace
      path: /spec/matchConditions/1/expression
      value: |-
        oldObject == null ||
        object.metadata.?labels[?'clusterfit/mode'].orValue('') == 'enforce' ||
        ![object.metadata.?name.orValue('')].exists(name,
          name.startsWith('kube-') || name.startsWith('openshift-') || name in ["openshift","calico-apiserver","calico-system","cattle-fleet-system","cattle-system","cert-manager","istio-system","longhorn-system","tigera-operator"])
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-chosen-ranges, labelSelector: clusterfit/platform=kubernetes}
  patch: |
    - {op: replace, path: /spec/settings/namespaces/mode, value: enforce}
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners-enforce, labelSelector: clusterfit/platform=kubernetes}
  patch: |
    - {op: replace, path: /spec/matchConditions/0/expression, value: 'true'}
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners-enforce-validating, labelSelector: clusterfit/platform=kubernetes}
  patch: |
    - {op: replace, path: /spec/matchConditions/0/expression, value: 'true'}
- target: {kind: ValidatingAdmissionPolicy, name: clusterfit-mode, labelSelector: clusterfit/platform=kubernetes}
  patch: |
    - {op: replace, path: /spec/variables/0/expression, value: '''enforce'''}
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-namespaces, labelSelector: clusterfit/platform=openshift}
  patch: |
    - {op: replace, path: /spec/settings/namespaces/mode, value: enforce}
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners-enforce, labelSelector: clusterfit/platform=openshift}
  patch: |
    - {op: replace, path: /spec/matchConditions/0/expression, value: 'true'}
- target: {kind: ValidatingAdmissionPolicy, name: clusterfit-mode, labelSelector: clusterfit/platform=openshift}
  patch: |
    - {op: replace, path: /spec/variables/0/expression, value: '''enforce'''}
