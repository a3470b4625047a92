#!/usr/bin/env bash
# Starts or stops a control plane on loopback, to try things by hand. openshift.bash lists OpenShift's variables.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/servers.bash"
source "$here/control-plane.bash"
source "$here/openshift.bash"

if [[ $# != 2 || ! $1 =~ ^(kubernetes|openshift|stop)$ ]]; then
  echo "usage: $0 kubernetes|openshift|stop FOLDER" >&2
  exit 2
fi

if [ "$1" = stop ]; then
  WORK=$(cd "$2" && pwd)
  stop_control_plane
  exit
fi

"$here/require.sh" "$1"
mkdir -p "$2"
WORK=$(cd "$2" && pwd)
if [ -n "$(ls -A "$WORK")" ]; then
  echo "$2 is not empty. Name a new folder for the control plane's data and logs." >&2
  exit 2
fi

trap stop_control_plane EXIT
if [ "$1" = openshift ]; then start_openshift; else start_control_plane; fi
trap - EXIT
printf 'export KUBECONFIG=%q\n' "$WORK/admin.kubeconfig"
