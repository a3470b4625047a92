#!/usr/bin/env bash
# Measures `fix --format values` on every chart in the given folders, whose dependencies must be in place.
#
# Usage: bench/charts.sh FOLDER...
# CLUSTERFIT names the binary to measure, and REPAIRER the one whose `fix` decides what counts as curable.
# VALUES_DIR keeps the printed values. Each result is proved apart from the search, by a plain `helm template`.
set -euo pipefail

[ $# -gt 0 ] || { echo "usage: $0 FOLDER..." >&2; exit 2; }
clusterfit=${CLUSTERFIT:-clusterfit}
repairer=${REPAIRER:-$clusterfit}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cat >"$work/counting-helm" <<EOF
#!/bin/sh
echo >>"$work/renders"
exec helm "\$@"
EOF
chmod +x "$work/counting-helm"

render() {
  helm template "$@" --namespace shop --include-crds --kube-version 1.34.0 \
    --api-versions security.openshift.io/v1,security.openshift.io/v1/SecurityContextConstraints \
    --api-versions route.openshift.io/v1,monitoring.coreos.com/v1 2>/dev/null
}

passes() {
  "$clusterfit" check --namespace shop - >/dev/null 2>&1
}

# A chart must not pass by losing a workload.
workloads() {
  grep -cE '^kind: "?(Pod|Deployment|StatefulSet|DaemonSet|Job|CronJob)"?\s*$' "$1" || true
}

is_cured_by_fix() {
  "$repairer" fix --namespace shop - <"$work/rendered.yaml" 2>/dev/null | passes
}

is_cured_by_switch() {
  local switches=() switch
  "$clusterfit" check --namespace shop --format json "$1" >"$work/report.json" 2>/dev/null || true
  while read -r switch; do
    switches+=(--set "$switch")
  done < <(grep -o 'OpenShift switch[^"]*--set [^" ]*' "$work/report.json" | sed 's/.*--set //' | sort -u)
  [ ${#switches[@]} -gt 0 ] && render "$1" "${switches[@]}" | passes
}

# Prints the chart's state before, its state with the values, and the number of renders.
measure() {
  local chart=$1 before=incurable after=fails status=0
  render "$chart" >"$work/rendered.yaml" || { echo "unrendered - -"; return; }
  passes <"$work/rendered.yaml" || status=$?
  case $status in
    0) if helm template "$chart" --namespace shop 2>/dev/null | passes; then echo "passes - -"; else echo "detects - -"; fi; return ;;
    2) echo "unrendered - -"; return ;;
  esac
  if is_cured_by_fix || is_cured_by_switch "$chart"; then before=curable; fi
  : >"$work/renders"
  if HELM_BIN=$work/counting-helm "$clusterfit" fix --format values --namespace shop "$chart" \
    >"$work/values.yaml" 2>"$work/messages" && render "$chart" --values "$work/values.yaml" >"$work/cured.yaml" &&
    passes <"$work/cured.yaml" && [ "$(workloads "$work/cured.yaml")" -ge "$(workloads "$work/rendered.yaml")" ]; then
    after=passes
  fi
  [ -z "${VALUES_DIR:-}" ] || cat "$work/values.yaml" <(sed 's/^/# /' "$work/messages") >"$VALUES_DIR/${chart//\//_}.yaml"
  echo "$before $after $(wc -l <"$work/renders")"
}

for folder in "$@"; do
  for file in "$folder"/*/Chart.yaml; do
    grep -q '^type: library' "$file" || echo "$(measure "${file%/*}") ${file%/*}"
  done
done | tee "$work/results"

sort -n -k3 "$work/results" | awk '
  { count[$1]++ }
  $1 == "curable" { renders[count[$1]] = $3 }
  $2 == "passes" { cured[$1]++ }
  END {
    n = count["curable"]
    printf "\n%d charts: %d render nothing with their defaults, and %d pass as they are\n", NR, count["unrendered"], count["passes"]
    printf "passing only because Helm is told that the cluster is OpenShift: %d\n", count["detects"]
    printf "curable by their switch or by fix: %d, of which %d pass with the printed values\n", n, cured["curable"]
    printf "the others: %d, of which %d pass with the printed values\n", count["incurable"], cured["incurable"]
    if (n) printf "renders for the curable: median %g, most %d\n", (renders[int((n + 1) / 2)] + renders[int(n / 2) + 1]) / 2, renders[n]
  }'
