#!/usr/bin/env bash
# Times `check` and `fix --write` on made-up Flux repositories of two sizes, and `check` on overlays beside plain files.
set -euo pipefail
clusterfit=$(realpath "${1:?usage: $0 CLUSTERFIT}")
chart=$(realpath "$(dirname "$0")/../examples/chart")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# measure LABEL ARGUMENTS...
measure() {
  local TIMEFORMAT="$1: %1R seconds, %1U and %1S of CPU" status=0
  time "$clusterfit" "${@:2}" >/dev/null 2>&1 || status=$?
  [ "$status" -le 1 ]
}

for count in 20 200; do
  mkdir -p "$count/.git" && cp -r "$chart" "$count/chart"
  for index in $(seq "$count"); do
    cat >"$count/release-$index.yaml" <<YAML
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: web, namespace: shop-$index}
spec:
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
YAML
  done
  measure "check of $count releases" check "$count"
  measure "fix of $count releases" fix --write "$count"
done

deployment() {
  echo "{apiVersion: apps/v1, kind: Deployment, metadata: {name: $1}, spec: {template: {spec: {containers: [{name: a, image: a}]}}}}"
}
mkdir -p overlays/base plain
deployment web >overlays/base/web.yaml
echo 'resources: [web.yaml]' >overlays/base/kustomization.yaml
for index in $(seq 100); do mkdir "overlays/$index" && echo 'resources: [../base]' >"overlays/$index/kustomization.yaml"; done
for index in $(seq 1000); do deployment "plain-$index" >"plain/$index.yaml"; done
measure "100 overlays" check overlays
measure "1,000 plain files" check plain
measure "both" check overlays plain
