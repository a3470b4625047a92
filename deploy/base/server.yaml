# A server of our own, so that no other policy gets this RBAC and none can stall ours.
apiVersion: policies.kubewarden.io/v1
kind: PolicyServer
metadata:
  name: clusterfit
spec:
  # Use the image of your Kubewarden release: kubectl get policyserver default -o jsonpath='{.spec.image}'
  image: ghcr.io/kubewarden/adm-controller/policy-server:v1.36.0
  replicas: 2
  maxUnavailable: 1
  serviceAccountName: clusterfit
  # A worker mostly waits for the API server. With the default of one for each core, quick requests queue behind slow ones.
  env:
    - {name: KUBEWARDEN_WORKERS, value: "16"}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterfit
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterfit
# Never grant get without list and watch: the policy tests its access with a get, and a forbidden list hangs the server.
rules:
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterfit
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: clusterfit}
subjects:
  - {kind: ServiceAccount, name: clusterfit, namespace: kubewarden}
