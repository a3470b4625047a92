#!/usr/bin/env bash
# Load on a real API server, with the chart enforcing: load.sh FLOOR.wasm POLICY.wasm
# Each module has a policy-server and policies of its own, and a label on each object says which one judges it.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
WORK=$(mktemp -d)
PLATFORM=kubernetes
for part in servers control-plane helpers kubewarden; do source "$ROOT/cluster-test/$part.bash"; done

# serve NAME MODULE.wasm
serve() {
  kwctl annotate -m "$ROOT/metadata.yml" -o "$WORK/$1.wasm" "$2" 2>/dev/null
  helm template "$ROOT/deploy/chart" --set enforce=true --set module="file://$WORK/$1.wasm" | as_json | jq --arg name "$1" '.[]
    | if .kind == "PolicyServer" then .metadata.name = $name
      elif .kind == "ClusterAdmissionPolicy" then
        .metadata.name += "-\($name)" | .spec.policyServer = $name | .spec.objectSelector.matchLabels["judged-by"] = $name
      else . end' | kubectl apply -f -
  activate "$1"
}

load() {
  PYTHONPATH=$ROOT/cluster-test python3 -B "$ROOT/bench/load.py" "$WORK" "$@"
}

clean_up() {
  touch "$WORK/restarted"
  stop floor-server
  stop_kubewarden
  stop_control_plane
  wait
  rm -rf "$WORK"
}

trap clean_up EXIT
{
  isolate_kubewarden
  start_control_plane
  start_kubewarden
  serve floor "$1"
  serve clusterfit "$2"
  # The benchmark sends the Pods itself, so that no controller adds load that is not counted.
  stop kubewarden controllers
  CONTROLLERS=clusterrole-aggregation,serviceaccount start_controllers kube-controller-manager
} >/dev/null

load prepare
status=0
load measure || status=1

load endure &
client=$!
sleep 3
start_server
touch "$WORK/restarted"
wait $client || status=1
exit $status
