apiVersion: v1
kind: Namespace
metadata:
  name: connector
  annotations:
    openshift.io/sa.scc.uid-range: 1000750000/10000
    openshift.io/sa.scc.supplemental-groups: 1000750000/10000
    openshift.io/sa.scc.mcs: s0:c27,c24
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: configconnectors.core.example.com}
spec:
  group: core.example.com
  scope: Cluster
  names: {kind: ConfigConnector, plural: configconnectors}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object}}
---
# Every verb on the owner, but nothing on configconnectors/finalizers.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: operator}
rules:
- {apiGroups: [core.example.com], resources: [configconnectors], verbs: ["*"]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create, get, patch]}
- {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [create, get, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}
subjects:
- {kind: ServiceAccount, name: operator, namespace: connector}
