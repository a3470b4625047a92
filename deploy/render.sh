#!/usr/bin/env bash
# Prints the manifests of one platform. If SERVER_IMAGE is set, it replaces the policy-server's image.
set -euo pipefail
if [[ $# -lt 2 || ! $1 =~ ^(kubernetes|openshift)$ ]]; then
  echo "usage: $0 kubernetes|openshift MODULE [enforce] [every-kind]" >&2
  exit 2
fi

overlay=$(mktemp -d)
trap 'rm -rf "$overlay"' EXIT
cp -R "$(dirname "$0")" "$overlay/deploy"

# replace KIND PATH VALUE
replace() {
  printf -- '- target: {kind: %s}\n  patch: |-\n    - op: replace\n      path: %s\n      value: >-\n        %s\n' "$@"
}

{
  echo "resources: [deploy/$1]"
  echo "components:"
  for component in "${@:3}"; do echo "- deploy/$component"; done
  echo "patches:"
  replace ClusterAdmissionPolicy /spec/module "$2"
  if [ -n "${SERVER_IMAGE:-}" ]; then replace PolicyServer /spec/image "$SERVER_IMAGE"; fi
} >"$overlay/kustomization.yaml"
kubectl kustomize "$overlay"
