# These policies can refuse everything while the policy-server is down, and it cannot come back without the cluster's
# network, storage and certificates. So the namespaces of such add-ons are not judged at all.
# Remove the names that your cluster does not use: whoever may create such a namespace is free of the policy in it.
- op: add
  path: /spec/namespaceSelector/matchExpressions/-
  value:
    key: kubernetes.io/metadata.name
    operator: NotIn
    values:
      - calico-apiserver
      - calico-system
      - cattle-fleet-system
      - cattle-system
      - cert-manager
      - istio-system
      - kube-flannel
      - longhorn-system
      - tigera-operator
