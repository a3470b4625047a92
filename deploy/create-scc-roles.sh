#!/usr/bin/env bash
# Creates the ClusterRoles that the policy's messages name, in kubectl's current cluster. Arguments go to kubectl.
# OpenShift has roles of the same names, and needs them. That is why these are in no kustomization that could be applied there.
set -euo pipefail

# If the cluster cannot be asked, the script ends here.
openshift=$(kubectl "$@" get apiservice v1.security.openshift.io --ignore-not-found -o name)
if [ -n "$openshift" ]; then
  echo "This cluster is OpenShift, which has these roles already. Nothing was changed." >&2
  exit 1
fi

kubectl "$@" apply -f "$(dirname "$0")/scc-roles.yaml"
