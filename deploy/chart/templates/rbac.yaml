apiVersion: v1
kind: ServiceAccount
metadata:
  name: clusterfit
  namespace: {{ .Values.kubewardenNamespace | quote }}
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: clusterfit
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
{{- /* The policy tests its access to a list with a get, and a forbidden list hangs the server. Claims are never listed. */}}
rules:
  - {apiGroups: [""], resources: [namespaces], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- if eq (include "clusterfit.platform" .) "openshift" }}
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [get, list, watch]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: clusterfit
  labels: {{- include "clusterfit.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: clusterfit}
subjects:
  - {kind: ServiceAccount, name: clusterfit, namespace: {{ .Values.kubewardenNamespace | quote }}}
