about: The example wrong-profile. A root image gets nonroot-v2, which stops it, though a laxer SCC is usable.
images:
  registry.example.com/site:1:
    config: {Cmd: [sh, -ec, date > /etc/started; echo READY; exec sleep inf]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nonroot-v2}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:nonroot-v2"}
subjects: [{kind: ServiceAccount, name: default, namespace: story-wrong-profile}]
---
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: any-user}
runAsUser: {type: RunAsAny}
fsGroup: {type: RunAsAny}
seLinuxContext: {type: MustRunAs}
supplementalGroups: {type: RunAsAny}
volumes: [configMap, emptyDir, projected, secret]
users: ["system:serviceaccount:story-wrong-profile:default"]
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
      securityContext: {fsGroup: 101}
      containers:
        - {name: app, image: "registry.example.com/site:1"}
