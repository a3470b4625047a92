#!/usr/bin/env bash
# Requests, CPU time and peak memory of `why -A` on a real API server: why.sh CLUSTERFIT [NAMESPACES]...
# Each namespace has five Deployments. Fails if `why` does not find exactly those that are stuck.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
WORK=$(mktemp -d)
clusterfit=$1
shift
for part in servers control-plane openshift helpers; do source "$ROOT/cluster-test/$part.bash"; done
trap 'stop_control_plane; rm -rf "$WORK"' EXIT
start_platform >/dev/null
# why.py writes what they would, in a fraction of the time.
stop policy-controller controllers

requests() {
  grep -c '"userAgent":"clusterfit/' "$WORK/audit.log" || true
}

printf '%10s %10s %8s %9s %9s %9s\n' namespaces workloads stuck requests 'CPU s' 'peak MiB'
made=0
for count in ${@:-100 1000}; do
  PYTHONPATH=$ROOT/cluster-test python3 -B "$ROOT/bench/why.py" "$WORK/admin.kubeconfig" $made "$count"
  made=$count before=$(requests)
  env time -q -o "$WORK/usage" -f '%U %S %M' \
    "$clusterfit" why -A -o json --kubeconfig "$WORK/admin.kubeconfig" >"$WORK/answer.json" || [ $? = 1 ]
  stuck=$(jq '[.stuck[] | select(.problem == "pods-refused" and .cures[0].commands != [])] | length' "$WORK/answer.json")
  [ "$stuck" = "$count" ]
  [ "$(jq '.stuck | length' "$WORK/answer.json")" = "$count" ]
  awk -v count="$count" -v requests=$(($(requests) - before)) \
    '{printf "%10d %10d %8d %9d %9.1f %9d\n", count, count * 5, count, requests, $1 + $2, $3 / 1024}' "$WORK/usage"
done
