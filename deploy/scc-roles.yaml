# `make deploy` writes this from deploy/chart.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:anyuid
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [anyuid]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:hostaccess
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [hostaccess]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:hostmount-anyuid
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [hostmount-anyuid]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:hostmount-anyuid-v2
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [hostmount-anyuid-v2]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:hostnetwork
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [hostnetwork]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:hostnetwork-v2
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [hostnetwork-v2]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:nested-container
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [nested-container]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:nonroot
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [nonroot]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:nonroot-v2
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [nonroot-v2]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:privileged
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [privileged]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:restricted
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [restricted]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:restricted-v2
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [restricted-v2]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:restricted-v3
  labels: {app.kubernetes.io/part-of: clusterfit, clusterfit/platform: kubernetes}
rules:
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  verbs: [use]
  resourceNames: [restricted-v3]
