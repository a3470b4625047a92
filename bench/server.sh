#!/usr/bin/env bash
# The benchmark's three requests in the real policy-server: server.sh FLOOR.wasm POLICY.wasm [PEER.wasm]
# SETTINGS replaces the policy's settings.
set -euo pipefail
ROOT=$(cd "$(dirname "$0")/.." && pwd)
WORK=$(mktemp -d)
ROUNDS=${ROUNDS:-1000}
# Where a server happens to put a module's code changes its time by a tenth, so each result is the mean over several.
STARTS=${STARTS:-10}
# shellcheck source=cluster-test/servers.bash
. "$ROOT/cluster-test/servers.bash"
trap 'stop policy-server; rm -rf "$WORK"' EXIT
isolate_kubewarden

names=(floor clusterfit peer)
settings=('{}' "${SETTINGS:-.settings}" .peerSettings)
names=("${names[@]:0:$#}")
for index in "${!names[@]}"; do
  module=$WORK/${names[index]}.wasm
  kwctl annotate -m "$ROOT/metadata.yml" -o "$module" "${@:index+1:1}" 2>/dev/null
  jq "{${names[index]}: {module: \"file://$module\", allowedToMutate: true, settings: ${settings[index]}}}" "$ROOT/bench/requests.json"
done | jq -s add >"$WORK/policies.yml"

# medians JOB: prints the job, and each module's median in microseconds. They take turns on one connection.
medians() {
  jq -c "{apiVersion: \"admission.k8s.io/v1\", kind: \"AdmissionReview\", request: .requests.$1}" "$ROOT/bench/requests.json" >"$WORK/review.json"
  for _ in $(seq "$ROUNDS"); do
    printf 'output = /dev/null\nurl = http://127.0.0.1:%s\n' "${names[@]/#/$POLICY_PORT/validate/}"
  done >"$WORK/urls"
  fetch --config "$WORK/urls" --header 'Content-Type: application/json' --header 'Expect:' \
    --data-binary "@$WORK/review.json" --write-out '%{url} %{time_total}\n' >"$WORK/times"
  printf %s "$1"
  for name in "${names[@]}"; do
    grep "/$name " "$WORK/times" | sort -k2 -n | awk -v middle=$((ROUNDS / 2)) 'NR == middle {printf " %d", $2 * 1e6}'
  done
  echo
}

for _ in $(seq "$STARTS"); do
  start_policy_server "$KUBECONFIG" --ignore-kubernetes-connection-failure --log-level error
  for job in accept reject mutate; do medians $job; done >>"$WORK/medians"
  stop policy-server
done

printf '%-8s %9s %17s %11s %6s\n' job 'floor us' 'clusterfit above' 'peer above' share
for job in accept reject mutate; do
  awk -v job=$job '$1 == job {runs++; floor += $2; ours += $3 - $2; peer += $4 - $2; has_peer = NF == 4}
    END {printf "%-8s %9d %17d", job, floor / runs, ours / runs
         if (has_peer) printf " %11d %5.0f%%", peer / runs, 100 * ours / peer
         print ""}' "$WORK/medians"
done
