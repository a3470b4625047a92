#!/usr/bin/env bats
# The chart, enforcing, on Kubernetes' control plane and the real Kubewarden. The tests build on one another, in order.

load servers
load control-plane
load helpers
load kubewarden

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  start_with_kubewarden
  prepare_owner_stories
  neighbour before-stand-in sidecar pods early-sidecar
  neighbour vault-stand-in sidecar pods

  # Workloads that predate the policy, and that it would refuse.
  new_namespace legacy
  fixed_uid legacy | kubectl apply -f -
  kubectl -n legacy create job report --image example.com/report:1
  kubectl -n legacy run held --image example.com/held:1 \
    --overrides '{"metadata": {"finalizers": ["example.com/hold"]}, "spec": {"securityContext": {"runAsUser": 0}}}'
  eventually holds '.items | length == 3' -n legacy pods
  new_namespace old
  kubectl -n old run harmless --image example.com/app:1
}

teardown_file() {
  stop neighbours
  stop_kubewarden
  stop_control_plane
}

@test "without the policy, the API server refuses the Tenant and Operator requests with its own error" {
  eventually refuses "a resource you can't set finalizers on" tenant_request solar-production --dry-run=server
  eventually refuses "a resource you can't set finalizers on" operator_request --dry-run=server
}

@test "the policy-server pulls the module and starts with the RBAC of the chart alone" {
  install --set enforce=true
  new_namespace probe
  refuses no kubectl auth can-i --as system:serviceaccount:kubewarden:clusterfit get pods -A
}

@test "under repair, the Tenant request succeeds and keeps its controller" {
  run tenant_request solar-production
  [ "$status" = 0 ]
  [[ $output == *"foreground deletion"* ]]
  holds '.metadata.ownerReferences[0] | .controller and .blockOwnerDeletion == false' namespace solar-production
}

@test "under repair, the Operator request succeeds, and sending it again changes nothing" {
  operator_request
  holds '.metadata.ownerReferences[0].blockOwnerDeletion == false' crd buckets.storage.example.com
  kubectl --as "$OPERATOR" patch crd buckets.storage.example.com --type json \
    -p '[{"op": "replace", "path": "/metadata/ownerReferences/0/blockOwnerDeletion", "value": true}]'
  holds '.metadata.ownerReferences[0].blockOwnerDeletion == false' crd buckets.storage.example.com
  kubectl delete crd buckets.storage.example.com
}

@test "a Pod's usual owner reaches the policy only if its sender may not finalize it" {
  may grace probe create,get pods
  owned_pod() {
    kubectl --as grace -n probe run owned --image example.com/app:1 --dry-run=server -o json --overrides \
      '{"metadata": {"ownerReferences": [{"apiVersion": "'"$1"'", "kind": "'"$2"'", "name": "a", "uid": "a", "blockOwnerDeletion": true}]}}' |
      jq -e --argjson blocks "$3" '.metadata.ownerReferences[0].blockOwnerDeletion == $blocks'
  }
  owner_calls() {
    kubectl get --raw /metrics | awk '/^apiserver_admission_webhook_request_total.*clusterfit-owners/ {sum += $NF} END {print sum}'
  }
  owned_pod apps/v1 ReplicaSet false
  kubectl -n probe create role finalizer --verb update --resource replicasets.apps/finalizers --resource-name a
  kubectl -n probe create rolebinding finalizer --role finalizer --user grace
  eventually owned_pod apps/v1 ReplicaSet true
  before=$(owner_calls)
  owned_pod apps/v1 ReplicaSet true
  [ "$(owner_calls)" = "$before" ]
  owned_pod batch/v1 Job false
  [ "$(owner_calls)" -gt "$before" ]
}

@test "a new namespace gets a range of its own" {
  new_namespace shop
  holds '.metadata.annotations | .["openshift.io/sa.scc.uid-range"] == .["openshift.io/sa.scc.supplemental-groups"]
    and (.["openshift.io/sa.scc.mcs"] | test("^s0:c[0-9]+,c[0-9]+$"))' namespace shop
  [ "$(first_uid shop)" -ge 1000000000 ]
  [ "$(first_uid shop)" != "$(first_uid solar-production)" ]
}

@test "a Deployment with UID 65534 is repaired, has one ReplicaSet, and its Pods run in the range" {
  fixed_uid shop | kubectl apply -f -
  holds ".spec.template.spec.securityContext == {runAsNonRoot: true, runAsUser: $(first_uid shop)}" -n shop deployment web
  eventually holds '.items | length == 1' -n shop pods
  holds "[.items[].spec.securityContext.runAsUser] == [$(first_uid shop)]" -n shop pods
  holds '.items | length == 1' -n shop replicasets
}

@test "applying it again starts no rollout" {
  generation=$(kubectl -n shop get deployment web -o jsonpath='{.metadata.generation}')
  fixed_uid shop | kubectl apply -f -
  holds ".metadata.generation == $generation" -n shop deployment web
  fixed_uid shop | kubectl apply --server-side --force-conflicts -f -
  kubectl -n shop scale deployment web --replicas 2
  eventually holds '.items | length == 2' -n shop pods
  holds '.items | length == 1' -n shop replicasets
}

@test "a debug container is admitted under the UID of its Pod" {
  pod=$(kubectl -n shop get pods -o jsonpath='{.items[0].metadata.name}')
  kubectl -n shop create rolebinding dana --clusterrole cluster-admin --user dana
  kubectl --as dana -n shop debug "$pod" --image example.com/shell:1 --profile restricted
  holds ".spec | .ephemeralContainers[0].securityContext | .runAsUser == null and .capabilities.drop == [\"ALL\"]" -n shop pod "$pod"
}

@test "a debug container gets no root by claiming Windows or another service account" {
  # The mutating policy itself must refuse, since the validating one is optional.
  debug_with_false_claims clusterfit-pods-enforce.kubewarden
}

@test "a Pod that predates the policy can be relabelled, as a database's failover does, but gets no other image" {
  kubectl label namespace old clusterfit/mode=enforce
  may grace old get,patch pods
  eventually refuses 'recreate the Pod' kubectl --as grace -n old set image pod/harmless harmless=example.com/app:2 --dry-run=server
  kubectl --as grace -n old label pod harmless role=primary
}

@test "a Pod that fits costs no access review, and a grant of anyuid still wins" {
  reviews() { grep -c '"system:serviceaccount:kubewarden:clusterfit".*"resource":"subjectaccessreviews"' "$WORK/audit.log"; }
  scc() { kubectl --as grace -n probe run "$1" --image example.com/app:1 --dry-run=server -o jsonpath='{.metadata.annotations.openshift\.io/scc}'; }
  before=$(reviews)
  [ "$(scc plain)" = restricted-v2 ]
  [ "$(reviews)" = "$before" ]
  for subject in --serviceaccount=probe:default --user=grace --group=system:authenticated; do
    kubectl -n probe create rolebinding anyuid --clusterrole system:openshift:scc:anyuid "$subject"
    has_anyuid() { [ "$(scc granted)" = anyuid ]; }
    eventually has_anyuid
    kubectl -n probe delete rolebinding anyuid
    eventually eval '! has_anyuid'
  done
}

@test "a workload that is applied with its Namespace is repaired, twenty times out of twenty" {
  apply_with_namespaces
}

@test "a misspelt owner kind is looked for in the list of CRDs" {
  refuses 'Did you mean kind Tenant in capsule.clastix.io/v1beta2?' owned_config_map typo capsule.clastix.io/v1beta2 Tenent --as dana
}

@test "the audit fails a Pod that predates enforcing, and passes one that was admitted" {
  audit >"$WORK/results.json"
  jq -e 'def of($namespace): map(select(.object | .kind == "Pod" and .namespace == $namespace) | .result) | unique;
    of("old") == ["fail"] and of("shop") == ["pass"] and any(.severity == "high")
    and all(.object.kind != "Namespace" or .result == "pass")'  "$WORK/results.json"
}

@test "the binding that a refusal prints cures it" {
  root_deployment() { fixed_uid shop | sed 's/65534/0/; /runAsNonRoot/d; s/^  name: web/  name: root/' | kubectl apply --dry-run=server -f -; }
  run root_deployment
  [ "$status" != 0 ]
  read -ra binding <<<"${output##*: kubectl }"
  kubectl "${binding[@]}"
  eventually root_deployment
  kubectl -n shop delete rolebinding web-anyuid
}

@test "scaling, deleting and finalizer removal work on workloads that predate the policy" {
  kubectl label namespace legacy clusterfit/mode=enforce
  kubectl -n legacy label deployment web tier=front
  kubectl -n legacy scale deployment web --replicas 2
  eventually holds '.items | length == 2' -n legacy pods -l app=web
  holds '.items | length == 1' -n legacy replicasets
  holds '.spec.template.spec.securityContext.runAsUser == 65534' -n legacy deployment web
  kubectl -n legacy delete pod held --wait=false
  kubectl -n legacy patch pod held --type json -p '[{"op": "remove", "path": "/metadata/finalizers"}]'
  kubectl -n legacy delete job report
  kubectl -n legacy delete deployment web --cascade=foreground --timeout 90s
  eventually holds '.items == []' -n legacy pods
}

@test "a tenant cannot change its range, not through a subresource either" {
  before=$(first_uid solar-production)
  refuses '[namespace-range]' kubectl --as alice annotate --overwrite namespace solar-production openshift.io/sa.scc.uid-range=0/10000
  kubectl -n solar-production create rolebinding alice --clusterrole cluster-admin --user alice
  kubectl get namespace solar-production -o json | jq '.metadata.annotations["openshift.io/sa.scc.uid-range"] = "0/10000"' >"$WORK/rooted.json"
  for subresource in status finalize; do
    refuses '[namespace-range]' kubectl --as alice replace --raw "/api/v1/namespaces/solar-production/$subresource" -f "$WORK/rooted.json"
  done
  kubectl --as alice annotate namespace solar-production openshift.io/sa.scc.uid-range-
  [ "$(first_uid solar-production)" = "$before" ]
}

@test "a root sidecar injected after us is caught by the validating policy" {
  kubectl -n solar-production create role creator --verb create --resource pods
  kubectl -n solar-production create rolebinding creator --role creator --user erin
  eventually kubectl --as erin -n solar-production run plain --image example.com/app:1
  refuses 'clusterfit-pods-enforce-validating' kubectl --as erin -n solar-production run meshed --image example.com/app:1 --labels sidecar=true
  refuses 'runAsUser is 0' kubectl --as erin -n solar-production run meshed --image example.com/app:1 --labels sidecar=true
}

@test "a sidecar that is injected before us is judged by the mutating policy" {
  refuses 'clusterfit-pods-enforce-plain.kubewarden' \
    kubectl --as erin -n solar-production run meshed --image example.com/app:1 --labels early-sidecar=true
}

@test "with the policy-server stopped, kube-system, exempt namespaces, clean-up and objects with no owner changes are unaffected" {
  stop clusterfit-server
  refuses 'failed calling webhook' kubectl -n shop run blocked --image example.com/app:1
  kubectl -n kube-system run system --image example.com/app:1
  refuses 'failed calling webhook' kubectl create namespace blocked
  kubectl create namespace calico-system --dry-run=client -o json | jq '.metadata.labels["clusterfit/mode"] = "exempt"' | kubectl create -f -
  eventually kubectl -n calico-system get serviceaccount default
  kubectl -n calico-system run node --image example.com/network:1
  # The API server logs each call that fails open: none for the first two, and some for the third.
  owner_calls() { grep -c 'failing open.*clusterfit-owners' "$WORK/api-server.log" || true; }
  kubectl -n shop create configmap plain --from-literal a=b
  kubectl -n shop label configmap plain c=d
  [ "$(owner_calls)" = 0 ]
  owned_config_map owned v1 Secret
  [ "$(owner_calls)" -gt 0 ]
  kubectl -n shop patch deployment web -p '{"spec": {"replicas": 0}}'
  kubectl delete namespace shop --timeout 90s
}

@test "with the API server's plugin off, deny refuses the Tenant and Operator requests" {
  stop api-server
  start_api_server
  eventually operator_request --dry-run=server
  install --set enforce=true --set settings.owners.action=deny
  refuses 'lacks update on tenants/finalizers' tenant_request solar-staging
  refuses 'lacks update on configconnectors/finalizers' operator_request
}

@test "the RBAC that the refusal prints cures it" {
  run tenant_request solar-staging
  sed -n '/^---$/,$p' <<<"$output" | kubectl apply -f -
  eventually tenant_request solar-staging --dry-run=server
  tenant_request solar-staging
  holds '.metadata.ownerReferences[0].blockOwnerDeletion' namespace solar-staging
}
