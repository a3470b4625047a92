#!/usr/bin/env bash
# Creates the ClusterRoles that the policy's messages name, in kubectl's current cluster. Arguments go to kubectl.
# OpenShift has roles of the same names, and needs them. That is why these are in no manifest that could be applied there.
set -euo pipefail

sccs=(anyuid hostaccess hostmount-anyuid hostmount-anyuid-v2 hostnetwork hostnetwork-v2 nested-container nonroot
  nonroot-v2 privileged restricted restricted-v2 restricted-v3)

# If the cluster cannot be asked, the script ends here.
openshift=$(kubectl "$@" get apiservice v1.security.openshift.io --ignore-not-found -o name)
if [ -n "$openshift" ]; then
  echo "This cluster is OpenShift, which has these roles already. Nothing was changed." >&2
  exit 1
fi

for scc in "${sccs[@]}"; do
  cat <<YAML
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:openshift:scc:$scc
  labels: {app.kubernetes.io/part-of: clusterfit}
rules:
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], verbs: [use], resourceNames: [$scc]}
YAML
done | kubectl "$@" apply -f -
