#!/usr/bin/env bats
# --live and why on either control plane, with nothing of ours installed. live-openshift.bats has what needs SCCs.

load servers
load control-plane
load openshift
load helpers
load live

setup_file() {
  start_live
  prepare_owner_stories
}

teardown_file() {
  stop_live
}

@test "a missing service account is named, and a quota is none of ours" {
  project plain limited
  app Deployment plain api | kubectl apply -f -
  eventually as dana finds missing-service-account 'api does not exist' -n plain
  as dana paste_cure
  pod_of plain api
  as dana clusterfit why -n plain

  kubectl -n plain create quota no-pods --hard pods=0
  kubectl -n plain patch quota no-pods --subresource status -p '{"status": {"hard": {"pods": "0"}, "used": {"pods": "1"}}}'
  app Deployment plain limited | kubectl apply -f -
  eventually holds '.items[0].status.conditions != null' -n plain replicasets -l app=limited
  finds other 'none that clusterfit knows' -n plain deploy/limited
  grep -q 'exceeded quota' "$WORK/found.json"
}

@test "Operator: the error in its log leads to the rule, after which its request goes through" {
  project connector operator
  app Deployment connector operator | kubectl apply -f -
  error=$(refuses "$OWNER_ERROR" operator_request)
  supply connector operator "$RUNNING" "$error"

  as dana finds owner-reference 'connector:operator lacks update on configconnectors/finalizers' -n connector
  jq -e '.cures[0].needsAdmin' "$WORK/found.json"
  finds owner-reference 'connector:operator lacks update on configconnectors/finalizers' -n connector
  paste_cure
  eventually operator_request --field-manager operator
  clusterfit why -n connector
}

@test "--live and --owners-from learn an operator's owner from the object that it has made" {
  kubectl delete clusterrolebindings "$(jq -r '.cures[0].commands[0] | capture("name: (?<name>[a-z0-9-]+)").name' "$WORK/found.json")"
  { cat "$ROOT/examples/operator/cluster.yaml" && echo --- && app Deployment connector operator; } >"$WORK/release.yaml"
  refuses 'has the blocking owner ConfigConnector main' clusterfit check --live "$WORK/release.yaml"
  kubectl get crds -o yaml --show-managed-fields >"$WORK/made.yaml"
  refuses 'has the blocking owner ConfigConnector main' clusterfit check --owners-from "$WORK/made.yaml" "$WORK/release.yaml"
  clusterfit grant --live "$WORK/release.yaml" | kubectl apply -f -
  clusterfit check --live --strict "$WORK/release.yaml"
}

@test "an event with the error leads to the owner and to the account that lacks the rule" {
  project budgets steady
  kubectl -n budgets create role steady --verb get,watch,create --resource configmaps,statefulsets
  kubectl -n budgets create rolebinding steady --role steady --serviceaccount budgets:steady
  child() { owned_config_map budget apps/v1 StatefulSet -n budgets --as system:serviceaccount:budgets:steady; }
  eventually refuses "$OWNER_ERROR" child
  jq -n --arg message "$(refuses "$OWNER_ERROR" child)" '{apiVersion: "v1", kind: "Event", metadata: {name: "a.1"}, type: "Warning",
    message: $message, involvedObject: {apiVersion: "apps/v1", kind: "StatefulSet", namespace: "budgets", name: "a"}}' |
    kubectl -n budgets create -f -
  as dana finds owner-reference 'budgets:steady lacks update on statefulsets/finalizers' -n budgets
  finds owner-reference 'budgets:steady lacks update on statefulsets/finalizers' -A
  paste_cure
  eventually child
  clusterfit why -n budgets
}

@test "Tenant: a dry run shows the owner that the webhook adds, and the rule is limited to it" {
  eventually refuses "$OWNER_ERROR" tenant_request solar-web --dry-run=server
  printf 'apiVersion: v1\nkind: Namespace\nmetadata: {name: solar-web, labels: {tenant: "true"}}\n' >"$WORK/tenant.yaml"
  refuses 'a webhook gives it a blocking owner that user alice may not finalize' as alice clusterfit check --live "$WORK/tenant.yaml"
  clusterfit grant --live --as alice "$WORK/tenant.yaml" | tee "$WORK/grant.yaml"
  as_json <"$WORK/grant.yaml" | jq -e '.[0].rules[0].resourceNames == ["solar"]'
  refuses NotFound kubectl get namespace solar-web
  kubectl apply -f "$WORK/grant.yaml"
  eventually as alice clusterfit check --live "$WORK/tenant.yaml"
  tenant_request solar-web
}

@test "Wrong profile: a root image under runAsNonRoot gets a pod that may start" {
  project sites nginx
  app Deployment sites nginx 'securityContext: {runAsNonRoot: true},' | kubectl apply -f -
  supply sites nginx "$REFUSED_AS_ROOT"
  as dana finds wont-start 'nginx runs as root' -n sites
  finds wont-start 'nginx runs as root' -n sites
  paste_cure
  pod_of sites nginx '[.spec | .. | .runAsNonRoot?, .runAsUser? | values] == []'
  clusterfit why -n sites
}

@test "pods that Pod Security refuses get the fields, the grant or the level that they need" {
  project strict agent
  kubectl label --overwrite namespace strict pod-security.kubernetes.io/enforce=restricted
  # On OpenShift the SCC fills these fields in.
  app Deployment strict web | kubectl apply -f -
  if [ "$PLATFORM" = kubernetes ]; then
    eventually as dana finds pods-refused 'Pod Security refuses them' -n strict
    as dana paste_cure
  fi
  pod_of strict web
  app Deployment strict agent 'hostNetwork: true,' | kubectl apply -f -
  eventually finds pods-refused 'Deployment agent' -n strict
  paste_cure
  pod_of strict agent
}

@test "a stuck deletion gets its finalizer and its blocking child, and each cure frees one" {
  project leaving
  kubectl -n leaving create configmap a
  kubectl -n leaving create secret generic login --from-literal password=hidden
  kubectl -n leaving create -f - <<YAML
apiVersion: v1
kind: ConfigMap
metadata:
  name: child
  finalizers: [example.com/clean-up]
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: a, uid: $(kubectl -n leaving get configmap a -o jsonpath='{.metadata.uid}'), blockOwnerDeletion: true}
YAML
  kubectl -n leaving delete configmap a --cascade=foreground --wait=false
  eventually holds '.metadata.deletionTimestamp' -n leaving configmap child
  as dana finds stuck-deleting 'blocking children ConfigMap child' -n leaving cm/a
  # For its first minute it is only still being deleted, and gets no command.
  eventually as dana finds stuck-deleting 'is stuck deleting' -n leaving cm/a
  as dana paste_cure
  eventually refuses NotFound kubectl -n leaving get configmap a

  kubectl delete namespace leaving --wait=false
  eventually finds stuck-deleting 'Namespace leaving is stuck deleting, because it still holds ConfigMap child' namespace/leaving
  paste_cure
  refuses NotFound kubectl -n leaving get configmap child
}

@test "a project admin learns which parts need an admin, and the server agrees" {
  project team operator
  { sed '1,/^---/d' "$ROOT/examples/operator/cluster.yaml" | sed 's/operator}/second}/; s/example.com/example.org/' &&
    echo --- && app Deployment team operator; } >"$WORK/chart.yaml"
  run as dana clusterfit check --live --format json -n team "$WORK/chart.yaml"
  [ "$status" = 1 ]
  jq -e '[.objects[] | select(.verdict == "refused").kind] == ["CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding"]' <<<"$output"
  jq -e 'any(.assumptions[]; contains("You may not list"))' <<<"$output"
  run kubectl --as dana create --dry-run=server -f "$WORK/chart.yaml"
  [ "$(grep -c Forbidden <<<"$output")" = 3 ]
  [[ $output == *'deployment.apps/operator created'* ]]
}

@test "it runs as kubectl clusterfit, and never passes what it could not read" {
  mkdir "$WORK/plugins"
  ln -s "$(command -v clusterfit)" "$WORK/plugins/kubectl-clusterfit"
  PATH=$WORK/plugins:$PATH command kubectl clusterfit why -n team | grep 'Nothing is stuck'
  refuses 'name a namespace of yours' as dana clusterfit why -A
  write_kubeconfig expired not-a-token
  refuses 'log in again' as expired clusterfit why
  sed 's/, certificate-authority: "[^"]*"//' "$KUBECONFIG" >"$WORK/untrusting.kubeconfig"
  refuses 'cannot trust' as untrusting clusterfit why
}

@test "the audit log shows that the command has only read" {
  has_only_read
}
