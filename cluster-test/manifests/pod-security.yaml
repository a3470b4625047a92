# An SCC admits this Pod, and the namespace's own Pod Security label then refuses it.
apiVersion: v1
kind: Namespace
metadata:
  name: compared
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: default}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: root}
spec:
  selector: {matchLabels: {app: root}}
  template:
    metadata: {labels: {app: root}}
    spec:
      securityContext: {runAsUser: 0}
      containers: [{name: app, image: registry.example.com/app:1}]
