#!/usr/bin/env bats
# The chart as an admin meets it, on the control plane that PLATFORM names: harmless at first, then enforced one
# namespace at a time. The tests build on one another, in order.

load servers
load control-plane
load openshift
load helpers
load kubewarden

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  start_with_kubewarden
  for name in shop calico-system openshift-example; do new_namespace $name; done
  kubectl create clusterrole tenant --verb create,get,patch,update --resource namespaces
  kubectl create clusterrolebinding tenant --clusterrole tenant --user alice
  fixed_uid shop | kubectl apply -f -
  install
}

teardown_file() {
  stop_kubewarden
  stop_control_plane
}

only_on_kubernetes() {
  [ "$PLATFORM" = kubernetes ] || skip "OpenShift does this itself"
}

signal_server() {
  kill "-$1" "$(cat "$WORK/clusterfit-server.pid")"
}

# How often the API server has called, or tried to call, any of our policies.
calls() {
  kubectl get --raw /metrics | awk '/^apiserver_admission_webhook_request_total.*clusterfit/ {sum += $NF} END {print sum}'
}

# chosen NAME: a Namespace that asks for a block of the pool.
chosen() {
  jq -n --arg name "$1" '{apiVersion: "v1", kind: "Namespace", metadata: {$name, annotations: {"openshift.io/sa.scc.mcs": "s0:c1,c0",
    "openshift.io/sa.scc.uid-range": "1000000000/10000", "openshift.io/sa.scc.supplemental-groups": "1000000000/10000"}}}'
}

@test "as installed, it warns, changes nothing, and tells the audit log" {
  run kubectl -n shop set env deployment/web A=1
  [[ $status = 0 && $output == *'Warning: [run-as-user]'* ]]
  holds '.spec.template.spec.securityContext.runAsUser == 65534' -n shop deployment web
  grep -q 'clusterfit-pods-warn.kubewarden.admission/outcome":"warned"' "$WORK/audit.log"
}

@test "a hundred workloads with a fixed UID at once are all accepted" {
  fixed_uid shop | as_json | jq '.[0]' >"$WORK/burst.json"
  PYTHONPATH=$ROOT/cluster-test python3 -B - "$WORK" <<'PYTHON'
import json, sys
from concurrent.futures import ThreadPoolExecutor
from api import Connection, Server
server, item = Server(f"{sys.argv[1]}/admin.kubeconfig"), json.load(open(f"{sys.argv[1]}/burst.json"))
item["metadata"]["name"] = "burst"
replies = ThreadPoolExecutor(100).map(lambda _: Connection(server).create(item, dry_run=True), range(100))
sys.exit("\n".join(reply.message for reply in replies if not reply.ok) or 0)
PYTHON
}

@test "the server's questions do not queue with other requests" {
  command kubectl --kubeconfig "$WORK/clusterfit.kubeconfig" --cache-dir "$WORK/kubectl" get --raw /api/v1/namespaces/shop -v 8 2>&1 |
    grep -i "Prioritylevel-Uid: $(kubectl get prioritylevelconfiguration exempt -o jsonpath='{.metadata.uid}')"
}

@test "with the server hung or gone, nothing is refused, and the platform's namespaces never call it" {
  for signal in STOP KILL; do
    signal_server $signal
    name=during-${signal,,}
    before=$(calls)
    for namespace in calico-system openshift-example kube-public; do
      kubectl -n $namespace create deployment "$name" --image example.com/app:1 --replicas 0
    done
    kubectl create namespace "kube-$name"
    [ "$(calls)" = "$before" ]
    kubectl --as alice create namespace "$name"
    fixed_uid "$name" | kubectl apply -f -
    # An admin's Pod would get anyuid, and so fail where Pod Security enforces restricted.
    kubectl --as system:serviceaccount:kube-system:replicaset-controller -n shop run "$name" --image example.com/app:1
    owned_config_map "$name" v1 Secret
    [ "$(calls)" -gt "$before" ]
  done
  kubectl get --raw /metrics | grep '^apiserver_admission_webhook_fail_open_count.*clusterfit-pods-warn'
}

@test "even then, a tenant can set no mode" {
  for mode in exempt enforce; do
    refuses rangeallocations kubectl --as alice label --overwrite namespace shop clusterfit/mode=$mode
  done
  kubectl create namespace free --dry-run=client -o json | jq '.metadata.labels["clusterfit/mode"] = "exempt"' |
    refuses rangeallocations kubectl --as alice create -f -
  refuses 'must be warn, enforce or exempt' kubectl label namespace shop clusterfit/mode=enforced
}

@test "nor can she choose a block, whether or not the server answers" {
  only_on_kubernetes
  chosen mine | refuses clusterfit-chosen-ranges kubectl --as alice create -f -
  start_server
  chosen mine | kubectl --as alice create -f - 2>&1 | grep 'is replaced'
  [ "$(first_uid mine)" != 1000000000 ]
  chosen mine | jq '.metadata |= del(.name) + {generateName: "x-", labels: {"kubernetes.io/metadata.name": "kubewarden"}}' |
    kubectl --as alice create -f - 2>&1 | grep 'is replaced'
  foreseen() { kubectl --as alice create namespace next --dry-run=server -o jsonpath='{.metadata.annotations}'; }
  [ "$(foreseen)" != "$(foreseen)" ]
  chosen restored | kubectl create -f -
  chosen twice | kubectl create -f - 2>&1 | grep 'overlaps the range of: restored'
  kubectl delete namespace twice
}

@test "a server that holds the module starts while the registry is down" {
  stop registry
  install --set module="file://$(realpath "$ROOT/annotated-policy.wasm")"
  kubectl -n shop set env deployment/web A=2 2>&1 | grep 'run-as-user'
  start_registry
}

@test "enforcing holds for new namespaces of any name, and older ones only get warnings" {
  install --set enforce=true
  kubectl -n shop set env deployment/web A=3 2>&1 | grep 'would get no pods'
  holds '.spec.template.spec.securityContext.runAsUser == 65534' -n shop deployment web
  name=$([ "$PLATFORM" = kubernetes ] && echo kube-flannel || echo flannel)
  kubectl --as alice create namespace "$name"
  eventually first_uid "$name"
  fixed_uid "$name" | sed 's/65534/0/' | refuses clusterfit-pods-enforce kubectl create -f -
  kubectl get namespace "$name" -o json | jq 'del(.metadata.labels)' | kubectl replace -f -
  holds '.metadata.labels["clusterfit/mode"] == "enforce"' namespace "$name"
}

@test "the audit fails what would be refused and nothing else, with a severity and a category" {
  audit >"$WORK/results.json"
  jq -c '.[] | select(.result != "pass") | [.result, .object.namespace, .object.kind, .object.name, .message]' "$WORK/results.json"
  jq -e 'map(select(.result != "pass")) | length > 0
    and all(.result == "fail" and .severity == "info" and .category == "Pod security" and (.object.name | startswith("web")))' "$WORK/results.json"
  jq -e 'any(.result == "pass" and .object.name == "during-kill" and .object.kind == "Pod")' "$WORK/results.json"
}

@test "the commands of rollout switch a namespace, and a label switches it back" {
  follow_rollout shop
  holds '.metadata.labels["clusterfit/mode"] == "enforce"' namespace shop
  kubectl -n shop set env deployment/web A=4
  # On Kubernetes its pods have run under this UID, and on OpenShift they never have.
  uid=$([ "$PLATFORM" = kubernetes ] && echo 65534 || echo null)
  holds ".spec.template.spec.securityContext.runAsUser == $uid" -n shop deployment web
  root() { fixed_uid shop | sed 's/65534/0/' | kubectl apply --dry-run=server -f -; }
  refuses clusterfit-pods-enforce root
  kubectl label --overwrite namespace shop clusterfit/mode=warn
  eventually root
}

@test "breaking the glass frees every namespace while the server is down" {
  kubectl label --overwrite namespace shop clusterfit/mode=enforce
  stop clusterfit-server
  eventually refuses 'failed calling webhook' kubectl -n shop create deployment urgent --image example.com/app:1 --dry-run=server
  run_block docs/guides/runbook.md '## Break the glass'
  eventually kubectl -n shop create deployment urgent --image example.com/app:1
  eventually kubectl create namespace urgent
}

@test "uninstalling leaves no webhook" {
  helm uninstall clusterfit --wait
  eventually holds 'all(.items[].metadata.name; contains("clusterfit") | not)' \
    mutatingwebhookconfigurations,validatingwebhookconfigurations,validatingadmissionpolicies,policyservers
}
