#!/usr/bin/env bats
# The chart, enforcing, on OpenShift's own control plane and the real Kubewarden. The tests build on one another, in order.

load servers
load control-plane
load openshift
load helpers
load kubewarden

PLATFORM=openshift
RELEASE=5.0

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  start_with_kubewarden
}

teardown_file() {
  stop neighbours
  stop_kubewarden
  stop_control_plane
}

# story_settings STORY: the settings in its story.yaml, as JSON.
story_settings() {
  { cat "$ROOT/examples/$1/story.yaml" && printf 'apiVersion: v1\nkind: Story\nmetadata: {name: story}\n'; } |
    as_json | jq -c '.[0].settings'
}

# has_pod NAMESPACE APP JQ-CONDITION: the app has exactly one Pod, and the condition holds for it.
has_pod() {
  eventually holds ".items | length == 1 and (.[0] | $3)" -n "$1" pods -l "app=$2"
}

# stuck NAMESPACE: a controller has reported that no SCC admits its Pod.
stuck() {
  eventually holds 'any(.items[]; .reason == "FailedCreate" and (.message | contains("security context constraint")))' \
    -n "$1" events
}

# How often the API server has gone on without an answer from the pod policy.
failed_calls() {
  grep -c 'failing open.*clusterfit-pods' "$WORK/api-server.log" || true
}

# compare FOLDER
compare() {
  python3 -B "$ROOT/cluster-test/compare.py" "$WORK/admin.kubeconfig" "$RELEASE" "$1" | sed 's/^/# /' >&3
  [ "${PIPESTATUS[0]}" = 0 ]
}

@test "the command and the API server agree on which workloads get a Pod, and under which SCC" {
  compare "$BATS_TEST_DIRNAME/manifests"
}

@test "they agree on the folder that MANIFESTS names" {
  [ -n "${MANIFESTS:-}" ] || skip "MANIFESTS names no folder"
  compare "$MANIFESTS"
}

@test "the API server accepts the SCCs that grant writes, and each admits the Pod that it was written for" {
  manifests=$BATS_TEST_DIRNAME/manifests/ungranted.yaml
  apps=(host-path capability host-pid several-uids)
  kubectl create namespace granted
  for app in "${apps[@]}"; do kubectl -n granted create serviceaccount "$app"; done
  clusterfit grant --openshift "$RELEASE" --namespace granted "$manifests" >"$WORK/grants.yaml"
  kubectl apply --validate=strict -f "$WORK/grants.yaml"
  kubectl -n granted apply -f "$manifests"
  written=$(as_json <"$WORK/grants.yaml" |
    jq -c 'map(select(.kind == "SecurityContextConstraints").metadata.name, (.roleRef.name // empty | split(":")[-1]))')
  for app in "${apps[@]}"; do
    has_pod granted "$app" ".metadata.annotations[\"openshift.io/scc\"] | IN($written[])"
  done
  # What was granted for a capability must not be good for much else.
  refuses 'security context constraint' kubectl -n granted create --dry-run=server -f - \
    --as system:serviceaccount:kube-system:replicaset-controller <<YAML
apiVersion: v1
kind: Pod
metadata: {name: greedy}
spec:
  serviceAccountName: capability
  containers: [{name: app, image: example.com/app:1, securityContext: {capabilities: {add: [NET_ADMIN, SYS_ADMIN]}}}]
YAML
  kubectl delete -f "$WORK/grants.yaml"
}

@test "without the policy, Fixed UID gets no Pod, and the Tenant and Operator requests are refused" {
  prepare_owner_stories
  new_namespace unaided
  fixed_uid unaided | kubectl apply -f -
  stuck unaided
  holds '.items == []' -n unaided pods
  kubectl -n unaided create deployment harmless --image example.com/app:1
  has_pod unaided harmless true
  eventually refuses "a resource you can't set finalizers on" tenant_request solar-production --dry-run=server
  eventually refuses "a resource you can't set finalizers on" operator_request --dry-run=server
}

@test "without the policy, a custom SCC wins the Stolen pod and runs it as 1000" {
  kubectl apply -f "$ROOT/examples/stolen-pod/cluster.yaml"
  kubectl -n operators create serviceaccount manager
  eventually kubectl -n operators auth can-i use scc/anyuid --as system:serviceaccount:operators:manager
  kubectl apply -f "$ROOT/examples/stolen-pod/manifests.yaml"
  has_pod operators manager '.metadata.annotations["openshift.io/scc"] == "pipeline"
    and .spec.containers[0].securityContext.runAsUser == 1000'
  kubectl -n operators delete deployment manager --cascade=foreground
}

@test "the policy-server starts with the RBAC of the chart alone" {
  kubectl label namespaces operators connector unaided clusterfit/mode=enforce
  install --set enforce=true --set-json "settings=$(story_settings stolen-pod | jq -c 'del(.pods.profiles)')"
  refuses no kubectl auth can-i --as system:serviceaccount:kubewarden:clusterfit get pods -A
}

@test "Fixed UID is repaired, and OpenShift gives its Pod a UID from the range" {
  new_namespace shop
  fixed_uid shop | kubectl apply -f -
  holds '.spec.template.spec.securityContext == {runAsNonRoot: true}' -n shop deployment web
  has_pod shop web ".metadata.annotations[\"openshift.io/scc\"] == \"restricted-v2\"
    and .spec.containers[0].securityContext.runAsUser == $(first_uid shop)"
}

@test "the Stolen pod is pinned to anyuid, and keeps its image's UID" {
  kubectl apply -f "$ROOT/examples/stolen-pod/manifests.yaml"
  has_pod operators manager '.metadata.annotations["openshift.io/scc"] == "anyuid"
    and .spec.containers[0].securityContext.runAsUser == null'
}

@test "the Tenant request succeeds and keeps its controller" {
  tenant_request solar-production
  holds '.metadata.ownerReferences[0] | .controller and .blockOwnerDeletion == false' namespace solar-production
}

@test "the Operator gets its CRD and its Pod, and the printed binding cures its DaemonSet" {
  operator_request
  holds '.metadata.ownerReferences[0].blockOwnerDeletion == false' crd buckets.storage.example.com
  send() { as_json <"$ROOT/examples/operator/manifests.yaml" | jq ".[$1]" | kubectl --as "$OPERATOR" create -f -; }
  kubectl -n connector create serviceaccount webhook
  kubectl -n connector create serviceaccount recorder
  send 1
  has_pod connector webhook ".spec.containers[0].securityContext.runAsUser == $(first_uid connector)"

  run refuses '[host-access]' send 2
  [ "$status" = 0 ]
  read -ra binding < <(grep -o -m1 -e '-n connector create rolebinding .*--serviceaccount=[a-z:]*' <<<"$output")
  kubectl "${binding[@]}"
  eventually send 2
  # A DaemonSet makes a Pod for each Node object.
  printf 'apiVersion: v1\nkind: Node\nmetadata: {name: absent}\n' | kubectl create -f -
  kubectl taint node absent node.kubernetes.io/not-ready-
  has_pod connector recorder '.metadata.annotations["openshift.io/scc"] == "hostnetwork-v2"'
}

@test "a UID stays where a label has switched SCC admission off" {
  kubectl create -f - <<YAML
apiVersion: v1
kind: Namespace
metadata:
  name: unguarded
  labels:
    security.openshift.io/disable-securitycontextconstraints: "true"
    pod-security.kubernetes.io/enforce: baseline
YAML
  kubectl -n unguarded create serviceaccount web
  eventually first_uid unguarded
  fixed_uid unguarded | kubectl apply -f -
  has_pod unguarded web '.spec.securityContext.runAsUser == 65534 and .metadata.annotations["openshift.io/scc"] == null'
}

@test "a debug container gets no root by claiming Windows or another service account" {
  # The policy explains, and leaves it to OpenShift to refuse.
  debug_with_false_claims '[run-as-user] spec.ephemeralContainers[0].securityContext.runAsUser is 0'
}

@test "relabelling a harmless Pod that predates the policy succeeds, and draws no advice" {
  may grace unaided get,list,patch pods
  run kubectl --as grace -n unaided label pods -l app=harmless tier=front
  [[ $status = 0 && $output == pod/harmless-*labeled && $output != *Warning* ]]
}

@test "a workload that is applied with its Namespace is repaired, twenty times out of twenty" {
  apply_with_namespaces
}

@test "the platform's own workloads are left alone" {
  new_namespace openshift-example
  fixed_uid openshift-example | kubectl apply -f -
  holds '.spec.template.spec.securityContext.runAsUser == 65534' -n openshift-example deployment web
}

@test "Wrong profile keeps its Pod, since the name of an ID profile is never pinned" {
  kubectl apply -f "$ROOT/examples/wrong-profile/cluster.yaml"
  kubectl -n sites create serviceaccount nginx
  eventually first_uid sites
  install --set enforce=true --set-json "settings=$(story_settings wrong-profile)"
  kubectl apply -f "$ROOT/examples/wrong-profile/manifests.yaml"
  holds '.spec.template.metadata.annotations["openshift.io/required-scc"] == null' -n sites deployment nginx
  has_pod sites nginx '.metadata.annotations["openshift.io/scc"] == "restricted-v2"'
}

@test "with the policy-server stopped, Pods still come, and no repair can be undone" {
  stop clusterfit-server
  kubectl -n shop delete pods --all
  has_pod shop web '.metadata.annotations["openshift.io/scc"] == "restricted-v2"'
  [ "$(failed_calls)" -gt 0 ]
  fixed_uid shop | refuses 'failed calling webhook' kubectl apply -f -
  new_namespace alone
  fixed_uid alone | kubectl apply -f -
  stuck alone
}
