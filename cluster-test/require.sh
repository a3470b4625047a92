#!/usr/bin/env bash
# Names everything that is missing: require.sh kubernetes|openshift [PROGRAM...]
# The programs are those that the caller needs besides the control plane's own.
set -u
platform=$1
shift
problems=()

programs=(etcd kubectl jq openssl "$@")
if [ "$platform" = kubernetes ]; then programs+=(kube-apiserver kube-controller-manager); fi
for program in "${programs[@]}"; do
  command -v "$program" >/dev/null || problems+=("The program $program is not on PATH.")
done

# require_program VARIABLE PROGRAM
require_program() {
  local path=${!1:-}
  [[ $path == /* && -f $path && -x $path ]] || problems+=("Set $1 to the absolute path of OpenShift's $2.")
}

if [ "$platform" = openshift ]; then
  source "$(dirname "$0")/openshift.bash"
  require_program OPENSHIFT_APISERVER kube-apiserver
  require_program OPENSHIFT_CONTROLLER_MANAGER kube-controller-manager
  require_program OPENSHIFT_POLICY_CONTROLLER cluster-policy-controller
  for folder in "$MICROSHIFT_ASSETS" "$SCC_MANIFESTS" "$BOOTSTRAP_POLICY"; do
    [ -d "$folder" ] || problems+=("Set OPENSHIFT_SOURCES to a folder that holds ${folder#"${OPENSHIFT_SOURCES:-}/"}.")
  done
  [[ $POD_SECURITY =~ ^(privileged|restricted)$ ]] || problems+=("Set POD_SECURITY to privileged or restricted.")
fi

if [ ${#problems[@]} -gt 0 ]; then
  printf '%s\n' "${problems[@]}" "docs/development/tests.md describes these tests." >&2
  exit 1
fi
