{{- if and .Values.sccRoles (eq (include "clusterfit.platform" .) "kubernetes") }}
{{- range list "anyuid" "hostaccess" "hostmount-anyuid" "hostmount-anyuid-v2" "hostnetwork" "hostnetwork-v2" "nested-container"
  "nonroot" "nonroot-v2" "privileged" "restricted" "restricted-v2" "restricted-v3" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:{{ . }}
  labels: {{- include "clusterfit.labels" $ | nindent 4 }}
rules:
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [{{ . }}]}
{{- end }}
{{- end }}
