#!/usr/bin/env bats
# The annotated module under the real kwctl. kwctl exits 0 on a rejection, so the tests read its response.

load cluster-test/servers

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME WORK=$BATS_FILE_TMPDIR
  isolate_kubewarden
}

setup() {
  command -v kwctl >/dev/null || skip "kwctl is not on PATH"
  cd "$ROOT"
  module=annotated-policy.wasm
}

teardown() {
  stop registry
}

evaluate() {
  kwctl run --sigstore-trust-config "$WORK/trust.json" --sources-path "$WORK/sources.yaml" "$@" "$module" \
    >"$WORK/response.json" 2>"$WORK/kwctl.log"
}

# play STORY KIND ACTION: with the host's answers replayed, all of which must be used.
play() {
  local story=test_data/stories/$1
  evaluate --allow-context-aware -r "$story/$2.json" -s "$story/$3.json" \
    --replay-host-capabilities-interactions "$story/$2.$3.replay.yml"
  if grep -q 'Replay error\|not been replayed' "$WORK/kwctl.log" "$WORK/response.json"; then
    echo "The module's host calls differ from $story/$2.$3.replay.yml. If they should, run make generate."
    cut -c -1500 "$WORK/kwctl.log"
    return 1
  fi
}

response() {
  cat "$WORK/response.json"
  jq -e "$1" "$WORK/response.json"
}

rejected_with() {
  response ".allowed == false and (.status.message | contains(\"$1\"))"
}

patched_with() {
  response ".allowed and (.patch | @base64d | fromjson | any($1))"
}

@test "annotating gives no warning" {
  run kwctl annotate -m metadata.yml -u README.md -o "$WORK/annotated.wasm" policy.wasm
  [ "$status" = 0 ]
  [ "$output" = "" ]
}

@test "Fixed UID" {
  play fixed-uid deployment deny
  rejected_with 'runAsUser is 65534; allowed: 1000750000-1000759999'
  play fixed-uid deployment repair
  patched_with '. == {op: "replace", path: "/spec/template/spec/securityContext/runAsUser", value: 1000750000}'
}

@test "Stolen pod" {
  play stolen-pod deployment deny
  response '.allowed and .patch == null and any(.warnings[]; contains("pipeline wins"))'
  play stolen-pod deployment repair
  patched_with '.value == {"openshift.io/required-scc": "anyuid"}'
}

@test "Operator" {
  play operator customresourcedefinition deny
  rejected_with 'configconnectors/finalizers'
  play operator customresourcedefinition repair
  patched_with '.path == "/metadata/ownerReferences/0/blockOwnerDeletion" and .value == false'
  play operator deployment repair
  patched_with '.op == "replace" and (.path | endswith("/runAsUser"))'
  play operator daemonset repair
  rejected_with 'system:openshift:scc:hostnetwork-v2'
}

@test "Wrong profile" {
  play wrong-profile deployment deny
  rejected_with '[wont-start]'
  play wrong-profile deployment repair
  patched_with '.value == {"openshift.io/required-scc": "any-user"}'
}

@test "Tenant" {
  play tenant namespace deny
  rejected_with 'resourceNames: [solar]'
  play tenant namespace repair
  patched_with '.path == "/metadata/ownerReferences/0/blockOwnerDeletion" and .value == false'
}

@test "invalid settings are refused with their path" {
  run evaluate -r test_data/stories/fixed-uid/deployment.json --settings-json '{"pods": {"action": "enforce"}}'
  [ "$status" != 0 ]
  grep 'pods.action must be one of: ignore, warn, deny, repair' "$WORK/kwctl.log"
}

@test "with no cluster at all, an ID profile works and a look-up is named" {
  ids='{"name": "ids", "runAsUser": {"rule": "MustRunAs", "ranges": [{"min": 1000, "max": 1999}]}}'
  evaluate -r test_data/stories/fixed-uid/deployment.json --settings-json "{\"pods\": {\"action\": \"deny\", \"profiles\": [$ids]}}"
  rejected_with 'allowed: 1000-1999'
  evaluate -r test_data/stories/fixed-uid/deployment.json -s test_data/stories/fixed-uid/deny.json
  rejected_with 'contextAwareResources'
  evaluate -r test_data/stories/fixed-uid/deployment.json
  response '.allowed and any(.warnings[]; contains("[lookup-failed]"))'
}

@test "push, pull and run through a registry" {
  command -v docker-registry >/dev/null || skip "docker-registry is not on PATH"
  start_registry
  module=$(push_module)
  kwctl pull --sigstore-trust-config "$WORK/trust.json" --sources-path "$WORK/sources.yaml" -o "$WORK/pulled.wasm" "$module"
  cmp "$WORK/pulled.wasm" annotated-policy.wasm
  play fixed-uid deployment deny
  rejected_with '[run-as-user]'
}
