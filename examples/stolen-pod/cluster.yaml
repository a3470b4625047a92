apiVersion: v1
kind: Namespace
metadata:
  name: operators
  annotations:
    openshift.io/sa.scc.uid-range: 1000750000/10000
    openshift.io/sa.scc.supplemental-groups: 1000750000/10000
    openshift.io/sa.scc.mcs: s0:c27,c24
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: manager-anyuid, namespace: operators}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:openshift:scc:anyuid"}
subjects:
- {kind: ServiceAccount, name: manager, namespace: operators}
---
# Installed by another product. Its priority ties with anyuid's, and it is more restrictive, so it wins.
apiVersion: security.openshift.io/v1
kind: SecurityContextConstraints
metadata: {name: pipeline}
priority: 10
runAsUser: {type: MustRunAs, uid: 1000}
seLinuxContext: {type: MustRunAs}
fsGroup: {type: MustRunAs}
volumes: [configMap, downwardAPI, emptyDir, persistentVolumeClaim, projected, secret]
users: ["system:serviceaccount:operators:manager"]
