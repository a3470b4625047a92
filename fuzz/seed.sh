#!/usr/bin/env bash
# Starts the fuzzers that read whole documents from the repository's own examples.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p fuzz/corpus/request fuzz/corpus/manifests
for story in test_data/stories/*; do
  for request in $(grep -l '"operation"' "$story"/*.json); do
    jq -c --slurpfile settings "$story/repair.json" '{request: ., settings: $settings[0]}' "$request" \
      >"fuzz/corpus/request/${story##*/}-${request##*/}"
  done
  cp "examples/${story##*/}/manifests.yaml" "fuzz/corpus/manifests/${story##*/}"
done
gzip -dc test_data/vectors/scc.jsonl.gz | awk 'NR % 20 == 0' |
  jq -c '{request: (.request + {kind: {kind: "Pod"}}), settings: {pods: {action: "repair", profiles: .sccs}}}' |
  split -l 1 - fuzz/corpus/request/scc-
cp test_data/cases/*.yaml fuzz/corpus/manifests
