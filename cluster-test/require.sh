#!/usr/bin/env bash
# Names everything that is missing: require.sh [--node] [--kubewarden] kubernetes|openshift [PROGRAM...]
# The programs are those that the caller needs besides the control plane's own, and the node's or Kubewarden's.
set -u
has_node=false has_kubewarden=false
if [ "$1" = --node ]; then has_node=true && shift; fi
if [ "$1" = --kubewarden ]; then has_kubewarden=true && shift; fi
platform=$1
shift
problems=()

programs=(etcd kubectl jq openssl "$@")
if [ "$platform" = kubernetes ]; then programs+=(kube-apiserver kube-controller-manager); fi
if $has_node; then programs+=(kubelet kube-scheduler mke2fs mmdebstrap podman python3 qemu-system-x86_64); fi
if $has_kubewarden; then programs+=(curl docker-registry helm ip kwctl policy-server python3 unshare); fi
for program in "${programs[@]}"; do
  command -v "$program" >/dev/null || problems+=("The program $program is not on PATH.")
done

# require_program VARIABLE PROGRAM
require_program() {
  local path=${!1:-}
  [[ $path == /* && -f $path && -x $path ]] || problems+=("Set $1 to the absolute path of $2.")
}

if [ "$platform" = openshift ]; then
  source "$(dirname "$0")/openshift.bash"
  require_program OPENSHIFT_APISERVER "OpenShift's kube-apiserver"
  require_program OPENSHIFT_CONTROLLER_MANAGER "OpenShift's kube-controller-manager"
  require_program OPENSHIFT_POLICY_CONTROLLER "OpenShift's cluster-policy-controller"
  for folder in "$MICROSHIFT_ASSETS" "$SCC_MANIFESTS" "$BOOTSTRAP_POLICY"; do
    [ -d "$folder" ] || problems+=("Set OPENSHIFT_SOURCES to a folder that holds ${folder#"${OPENSHIFT_SOURCES:-}/"}.")
  done
  [[ $POD_SECURITY =~ ^(privileged|restricted)$ ]] || problems+=("Set POD_SECURITY to privileged or restricted.")
fi

if $has_kubewarden; then
  require_program KUBEWARDEN_CONTROLLER "Kubewarden's controller"
  require_program KUBEWARDEN_AUDIT_SCANNER "Kubewarden's audit-scanner"
  [ -d "${KUBEWARDEN_CHARTS:-}/kubewarden-controller" ] || problems+=("Set KUBEWARDEN_CHARTS to the folder charts of Kubewarden's repository.")
fi

if $has_node; then
  require_program CRIO "CRI-O's crio"
  require_program PINNS "CRI-O's pinns"
  python3 -c 'import yaml' 2>/dev/null || problems+=("Python lacks the module yaml.")
  [ "$(uname -sm)" = "Linux x86_64" ] || problems+=("The node needs Linux on x86_64, since it runs this machine's kubelet.")
fi

if [ ${#problems[@]} -gt 0 ]; then
  printf '%s\n' "${problems[@]}" "docs/development/tests.md describes these tests." >&2
  exit 1
fi
