#!/usr/bin/env bash
# Load on a real API server, with deploy/kubernetes enforcing: load.sh FLOOR.wasm POLICY.wasm
# Each module has a policy-server and webhooks of its own, and a label on each object says which one judges it.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
WORK=$(mktemp -d)
PLATFORM=kubernetes
for part in servers control-plane helpers; do source "$ROOT/cluster-test/$part.bash"; done
# The benchmark sends the Pods itself, so that no controller adds load that is not counted.
CONTROLLERS=clusterrole-aggregation,serviceaccount

# with_floor COMMAND...: runs the command for the floor's policy-server, which has a folder and ports of its own.
with_floor() {
  WORK=$WORK/floor POLICY_PORT=$SECOND_POLICY_PORT READINESS_PORT=$SECOND_READINESS_PORT "$@"
}

# serve NAME MODULE.wasm
serve() {
  kwctl annotate -m "$ROOT/metadata.yml" -o "$WORK/module.wasm" "$2" 2>/dev/null
  echo "file://$WORK/module.wasm" >"$WORK/module"
  start_policies
  webhooks <"$WORK/deploy.json" | jq --arg name "$1" '.metadata.name += ".\($name)"
    | .webhooks[0].objectSelector.matchLabels["judged-by"] = $name' | kubectl apply -f -
}

load() {
  PYTHONPATH=$ROOT/cluster-test python3 -B "$ROOT/bench/load.py" "$WORK" "$@"
}

clean_up() {
  touch "$WORK/restarted"
  with_floor stop policy-server
  stop policy-server
  stop_control_plane
  wait
  rm -rf "$WORK"
}

trap clean_up EXIT
{
  isolate_kubewarden
  start_control_plane
  kubectl create namespace kubewarden
  mkdir "$WORK/floor"
  cp "$WORK"/{tls.crt,tls.key,admin.kubeconfig,trust.json,sources.yaml} "$WORK/floor"
  with_floor serve floor "$1"
  serve clusterfit "$2"
} >/dev/null

load prepare
status=0
load measure || status=1

load endure &
client=$!
sleep 3
restart_policy_server
touch "$WORK/restarted"
wait $client || status=1
exit $status
