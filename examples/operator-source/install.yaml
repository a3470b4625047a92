apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cache-operator}
rules:
- apiGroups: [example.com]
  resources: [caches]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [pods]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: cache-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cache-operator}
subjects: [{kind: ServiceAccount, name: operator, namespace: caches}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: operator, namespace: caches}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: caches}
spec:
  selector: {matchLabels: {app: operator}}
  template:
    metadata: {labels: {app: operator}}
    spec:
      serviceAccountName: operator
      containers: [{name: manager, image: "registry.example.com/cache-operator:1.0"}]
