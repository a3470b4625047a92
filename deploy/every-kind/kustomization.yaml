# On OpenShift, judges the owner references and finalizers of every kind, and not only those of ../openshift/owner-rules.yaml.
# The kube-apiserver operator then reports VirtualResourceAdmissionError.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: clusterfit/judges=owners}
    patch: |-
      - op: replace
        path: /spec/rules
        value: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: [CREATE, UPDATE]}]
