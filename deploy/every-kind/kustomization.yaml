# `make deploy` writes this from deploy/chart.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners-warn, labelSelector: clusterfit/platform=openshift}
  patch: |
    - op: replace
      path: /spec/rules
      value:
      - apiGroups: ['*']
        apiVersions: ['*']
        resources: ['*/*']
        operations: [CREATE, UPDATE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [statefulsets]
        operations: [CREATE]
- target: {kind: ClusterAdmissionPolicy, name: clusterfit-owners-enforce, labelSelector: clusterfit/platform=openshift}
  patch: |
    - op: replace
      path: /spec/rules
      value:
      - apiGroups: ['*']
        apiVersions: ['*']
        resources: ['*/*']
        operations: [CREATE, UPDATE]
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [statefulsets]
        operations: [CREATE]
