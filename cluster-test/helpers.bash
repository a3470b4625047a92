# Installing deploy/ without Kubewarden's controller, and the objects that the tests send.

OPERATOR=system:serviceaccount:connector:operator

# install [JQ FILTER]: deploy/kubernetes with deploy/enforce, each object changed by the filter.
install() {
  "$ROOT/deploy/render.sh" kubernetes "$(cat "$WORK/module")" enforce | as_json | jq "map(${1:-.})" >"$WORK/deploy.json"
  jq '.[] | select(.apiVersion | startswith("policies.kubewarden.io") | not)' "$WORK/deploy.json" | kubectl apply -f -
  write_kubeconfig policy-server "$(kubectl -n kubewarden create token clusterfit)"
  jq -f "$ROOT/cluster-test/policies.jq" "$WORK/deploy.json" >"$WORK/policies.yml"
  stop policy-server
  start_policy_server "$WORK/policy-server.kubeconfig" --cert-file tls.crt --key-file tls.key
  jq -f "$ROOT/cluster-test/webhooks.jq" --arg server "https://127.0.0.1:$POLICY_PORT" --arg ca "$(ca_bundle)" \
    "$WORK/deploy.json" | kubectl apply -f -
  # The API server learns of webhooks a moment after they are stored.
  eventually refuses 'rangeallocations' kubectl --as alice annotate --dry-run=server namespace legacy \
    openshift.io/sa.scc.mcs=s0 --overwrite
}

ca_bundle() {
  base64 <"$WORK/tls.crt" | tr -d '\n'
}

# neighbour NAME PATH RESOURCE: a webhook for the objects labelled PATH=true.
neighbour() {
  kubectl apply -f - <<YAML
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: $1}
webhooks:
  - name: $1.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {url: "https://127.0.0.1:$NEIGHBOUR_PORT/$2", caBundle: $(ca_bundle)}
    objectSelector: {matchLabels: {$2: "true"}}
    rules: [{apiGroups: [""], apiVersions: [v1], resources: [$3], operations: [CREATE]}]
YAML
}

# refuses TEXT COMMAND...: the command fails, and prints the text.
refuses() {
  local text=$1 output
  shift
  if output=$("$@" 2>&1); then echo "accepted: $output" && return 1; fi
  echo "$output"
  [[ $output == *"$text"* ]]
}

# holds JQ-CONDITION KUBECTL-GET-ARGUMENTS...
holds() {
  kubectl get -o json "${@:2}" | jq -e "$1"
}

# The Tenant story: alice creates a namespace, and a webhook before ours adds the blocking reference.
tenant_request() {
  kubectl --as alice create -f - "${@:2}" <<YAML
apiVersion: v1
kind: Namespace
metadata: {name: $1, labels: {tenant: "true"}}
YAML
}

# The Operator story's CRD, owned by the ConfigConnector that exists.
operator_request() {
  as_json <"$ROOT/examples/operator/manifests.yaml" |
    jq --arg uid "$(kubectl get configconnector main -o jsonpath='{.metadata.uid}')" '.[0] | .metadata.ownerReferences[0].uid = $uid' |
    kubectl --as "$OPERATOR" create -f - "$@"
}

# The Fixed UID story's Deployment, in this namespace.
fixed_uid() {
  sed "s/namespace: shop/namespace: $1/" "$ROOT/examples/fixed-uid/manifests.yaml"
}

# owned_config_map NAME API-VERSION KIND [kubectl flags]: in the namespace shop, with a blocking owner.
owned_config_map() {
  kubectl -n shop create -f - "${@:4}" <<YAML
apiVersion: v1
kind: ConfigMap
metadata:
  name: $1
  ownerReferences: [{apiVersion: $2, kind: $3, name: a, uid: a, blockOwnerDeletion: true}]
YAML
}

new_namespace() {
  kubectl create namespace "$1"
  kubectl -n "$1" create serviceaccount web
  eventually kubectl -n "$1" get serviceaccount default
}
