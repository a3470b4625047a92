#!/usr/bin/env bash
# Prints the manifests of one platform: render.sh kubernetes|openshift MODULE [enforce]
set -euo pipefail
[ $# -ge 2 ] || { echo "usage: $0 kubernetes|openshift MODULE [enforce]" >&2; exit 2; }

overlay=$(mktemp -d)
trap 'rm -rf "$overlay"' EXIT
cp -R "$(dirname "$0")" "$overlay/deploy"
cat >"$overlay/kustomization.yaml" <<YAML
resources: [deploy/$1]
components: [${3:+deploy/$3}]
patches:
  - target: {kind: ClusterAdmissionPolicy}
    patch: '[{"op": "replace", "path": "/spec/module", "value": "$2"}]'
YAML
kubectl kustomize "$overlay"
