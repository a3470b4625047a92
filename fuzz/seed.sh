#!/usr/bin/env bash
# Starts the fuzzers that read whole documents from the repository's own examples.
set -euo pipefail
cd "$(dirname "$0")/.."
mkdir -p fuzz/corpus/{request,manifests,rewrite,layers,values,config}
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
find test_data/faults -maxdepth 1 -name '*.yaml' -exec cp {} fuzz/corpus/manifests \;
for file in fuzz/corpus/manifests/*.yaml; do
  { cat "$file" && echo && echo --- && sed -n '/^---/q; /runAs\|hostP/!p' "$file"; } >"fuzz/corpus/rewrite/${file##*/}"
done
find cli/tests -name values.yaml -exec sh -c 'cp "$0" "fuzz/corpus/values/$(cksum <"$0" | cut -d" " -f1)"' {} \;
cat >fuzz/corpus/config/project <<'YAML'
version: 1
namespace: shop
set: {a.b: 1}
exceptions:
- {rule: run-as-user, object: Deployment/web, file: "*.yaml", reason: It needs its UID.}
YAML
layer=$(mktemp -d)
trap 'rm -rf "$layer"' EXIT
mkdir "$layer/etc" "$layer/data"
echo 'app:x:1001:0::/data:/bin/sh' >"$layer/etc/passwd"
touch "$layer/data/.wh..wh..opq" "$layer/.wh.gone"
ln -s ../etc "$layer/data/link"
ln "$layer/etc/passwd" "$layer/data/copy"
tar -C "$layer" -b 1 -cf fuzz/corpus/layers/plain .
gzip -c fuzz/corpus/layers/plain >fuzz/corpus/layers/compressed
