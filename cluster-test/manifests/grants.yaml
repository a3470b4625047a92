# Workloads that depend on what their service account may use. `make openshift-test` compares on this folder.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: root}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nonroot}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:nonroot-v2"}
subjects: [{kind: ServiceAccount, name: fixed}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: root}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: fixed}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: root}
spec:
  selector: {matchLabels: {app: root}}
  template:
    metadata: {labels: {app: root}}
    spec:
      serviceAccountName: root
      securityContext: {runAsUser: 0}
      containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: fixed}
spec:
  selector: {matchLabels: {app: fixed}}
  template:
    metadata: {labels: {app: fixed}}
    spec:
      serviceAccountName: fixed
      securityContext: {runAsUser: 1000}
      containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: root-as-fixed}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: fixed
      securityContext: {runAsUser: 0}
      containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: host-network}
spec:
  selector: {matchLabels: {app: host-network}}
  template:
    metadata: {labels: {app: host-network}}
    spec:
      serviceAccountName: root
      hostNetwork: true
      containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: plain}
spec:
  containers: [{name: app, image: registry.example.com/app:1}]
---
apiVersion: v1
kind: Pod
metadata: {name: ungranted}
spec:
  securityContext: {runAsUser: 1000}
  containers: [{name: app, image: registry.example.com/app:1}]
