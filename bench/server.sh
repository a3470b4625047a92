#!/usr/bin/env bash
# The benchmark's three requests in the real policy-server: server.sh FLOOR.wasm POLICY.wasm [PEER.wasm]
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
WORK=$(mktemp -d)
ROUNDS=${ROUNDS:-1000}
# shellcheck source=cluster-test/servers.bash
. "$ROOT/cluster-test/servers.bash"
trap 'stop policy-server; rm -rf "$WORK"' EXIT
isolate_kubewarden

names=(floor clusterfit peer)
settings=('{}' .settings .peerSettings)
names=("${names[@]:0:$#}")
for index in "${!names[@]}"; do
  module=$WORK/${names[index]}.wasm
  kwctl annotate -m "$ROOT/metadata.yml" -o "$module" "${@:index+1:1}" 2>/dev/null
  jq "{${names[index]}: {module: \"file://$module\", allowedToMutate: true, settings: ${settings[index]}}}" "$ROOT/bench/requests.json"
done | jq -s add >"$WORK/policies.yml"
start_policy_server "$KUBECONFIG" --ignore-kubernetes-connection-failure --log-level error

printf '%-8s %-11s %10s %15s\n' job module 'median us' 'above the floor'
for job in accept reject mutate; do
  jq -c "{apiVersion: \"admission.k8s.io/v1\", kind: \"AdmissionReview\", request: .requests.$job}" "$ROOT/bench/requests.json" >"$WORK/review.json"
  # One connection, on which the modules take turns.
  for _ in $(seq "$ROUNDS"); do
    printf 'output = /dev/null\nurl = http://127.0.0.1:%s\n' "${names[@]/#/$POLICY_PORT/validate/}"
  done | fetch --config - --header 'Content-Type: application/json' --header 'Expect:' --data-binary "@$WORK/review.json" \
    --write-out '%{url} %{time_total}\n' >"$WORK/times"
  floor=
  for name in "${names[@]}"; do
    median=$(grep "/$name " "$WORK/times" | sort -k2 -n | awk -v middle=$((ROUNDS / 2)) 'NR == middle {printf "%d", $2 * 1e6}')
    printf '%-8s %-11s %10d %15d\n' "$job" "$name" "$median" $((median - ${floor:=$median}))
  done
done
