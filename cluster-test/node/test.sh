#!/usr/bin/env bash
# What `make node-test` runs: test.sh FOLDER OUTCOMES CASES...
# The folder keeps Debian's files between runs, and the logs of the last run in its subfolder `run`.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
for library in servers control-plane openshift helpers node/node; do source "$here/../$library.bash"; done

mkdir -p "$1"
folder=$(cd "$1" && pwd) outcomes=$2
shift 2
WORK=$folder/run
export DEBIAN_CACHE=$folder/debian PYTHONPATH=$here/.. PYTHONDONTWRITEBYTECODE=1
rm -rf "$WORK"
mkdir "$WORK"

echo "Building the images."
python3 "$here/images.py" "$WORK/images" "$@"

# `try` gets a podman with a store of its own.
with_own_podman() (
  source "$here/../../cli/tests/containers/helpers.bash"
  use_own_podman "$WORK/podman"
  trap stop_everything EXIT
  "$@"
)

trap 'stop_node; stop_control_plane' EXIT
echo "Starting the control plane and the node. Their logs are in $WORK."
start_platform
start_node
with_own_podman python3 "$here/run.py" "$PLATFORM" "$CLUSTERFIT" "$WORK" "$outcomes" "$@"
