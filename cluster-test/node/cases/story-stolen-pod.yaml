about: The example stolen-pod. The image's files belong to UID 1001, and another product's SCC wins and runs it as 1000.
images:
  registry.example.com/manager:1:
    files:
      /opt/manifests: {uid: 1001}
      /opt/manifests/params.env: {text: "a=1", uid: 1001}
      /run.sh: |
        #!/bin/sh
        set -e
        echo b=2 >> /opt/manifests/params.env
        echo READY; exec sleep inf
    config: {User: "1001", Cmd: [/run.sh]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: anyuid}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects: [{kind: ServiceAccount, name: default, namespace: story-stolen-pod}]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: pipeline}
priority: 10
runAsUser: {type: MustRunAs, uid: 1000}
fsGroup: {type: MustRunAs}
seLinuxContext: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
volumes: [configMap, emptyDir, projected, secret]
users: ["system:serviceaccount:story-stolen-pod:default"]
allowHostDirVolumePlugin: false
allowHostIPC: false
allowHostNetwork: false
allowHostPID: false
allowHostPorts: false
allowPrivilegedContainer: false
readOnlyRootFilesystem: false
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - {name: app, image: "registry.example.com/manager:1"}
