# Starting a platform, and the objects that the tests send.

PLATFORM=${PLATFORM:-kubernetes}
OPERATOR=system:serviceaccount:connector:operator

# start_platform: the control plane that PLATFORM names.
start_platform() {
  if [ "$PLATFORM" = openshift ]; then start_openshift; else start_control_plane; fi
}

# The same with Kubewarden, and a registry that has the module. It needs kubewarden.bash.
start_with_kubewarden() {
  isolate_kubewarden
  start_registry
  push_module >"$WORK/module"
  start_platform
  start_kubewarden
}

# The owners of the Tenant and Operator stories, and a stand-in for Capsule's webhook.
prepare_owner_stories() {
  kubectl apply -f "$ROOT/examples/tenant/cluster.yaml" -f "$ROOT/examples/operator/cluster.yaml"
  eventually kubectl get tenants,configconnectors
  printf 'apiVersion: capsule.clastix.io/v1beta2\nkind: Tenant\nmetadata: {name: solar}\n' | kubectl apply -f -
  printf 'apiVersion: core.example.com/v1beta1\nkind: ConfigConnector\nmetadata: {name: main}\n' | kubectl apply -f -
  start neighbours python3 "$ROOT/cluster-test/neighbours.py" "$NEIGHBOUR_PORT" \
    "$(kubectl get tenant solar -o jsonpath='{.metadata.uid}')"
  await neighbours grep -q listening "$WORK/neighbours.log"
  neighbour capsule-stand-in tenant namespaces
}

ca_bundle() {
  base64 <"$WORK/tls.crt" | tr -d '\n'
}

# neighbour NAME PATH RESOURCE [LABEL]: a webhook for the objects on which the label, or else PATH, is "true".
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
    objectSelector: {matchLabels: {${4:-$2}: "true"}}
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
  kubectl get -o json "${@:2}" | jq -en "input | $1"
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

# may USER NAMESPACE VERBS RESOURCES: gives a user these rights and no SCC.
may() {
  kubectl -n "$2" create role "$1" --verb "$3" --resource "$4"
  kubectl -n "$2" create rolebinding "$1" --role "$1" --user "$1"
  eventually kubectl --as "$1" -n "$2" auth can-i "${3%%,*}" pods
}

# Applies the Fixed UID story with its Namespace in one stream, twenty times. Each must be repaired and get its Pod.
apply_with_namespaces() {
  local number
  for number in $(seq 20); do
    printf -- '---\napiVersion: v1\nkind: Namespace\nmetadata: {name: race-%s}\n---\n' "$number"
    fixed_uid "race-$number" | sed '/serviceAccountName/d; s/^  name: web/  name: race/; s/app: web/app: race/'
  done | kubectl create -f -
  holds '[.items[].spec.template.spec.securityContext] | length == 20 and all(.runAsUser != 65534)' \
    deployments -A --field-selector metadata.name=race
  eventually holds '.items | length == 20' pods -A -l app=race
}

# debug_with_false_claims TEXT: asks for a debug container as root in a Pod of the namespace shop, and claims more about
# the Pod. Each request must be refused, with the text in the answer.
debug_with_false_claims() {
  local pod claim
  pod=$(kubectl -n shop get pods -o jsonpath='{.items[0].metadata.name}')
  may frank shop get,update pods,pods/ephemeralcontainers
  kubectl -n shop create rolebinding powerful --clusterrole system:openshift:scc:privileged --serviceaccount shop:powerful
  # The API server keeps only the new container from such a request, so the claims would never be stored.
  for claim in '.os.name = "windows"' '.serviceAccountName = "powerful" | .serviceAccount = "powerful"'; do
    kubectl -n shop get pod "$pod" -o json | jq ".spec |= ($claim)"' | .spec.ephemeralContainers +=
      [{name: "root", image: "example.com/shell:1", securityContext: {runAsUser: 0}}]' >"$WORK/debug.json"
    refuses "$1" kubectl --as frank replace --raw "/api/v1/namespaces/shop/pods/$pod/ephemeralcontainers" -f "$WORK/debug.json"
  done
  holds '.spec.ephemeralContainers // [] | all(.name != "root")' -n shop pod "$pod"
}
