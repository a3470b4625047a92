# Kubewarden's own charts, controller, policy-server and audit scanner. The programs run beside the control plane, with
# the accounts, files and variables of their pods. It needs servers.bash, control-plane.bash and own-network.sh.
#
#   KUBEWARDEN_CONTROLLER, KUBEWARDEN_AUDIT_SCANNER
#       The paths of these two programs.
#   KUBEWARDEN_CHARTS
#       The folder `charts` of Kubewarden's repository.

helm() {
  HELM_CACHE_HOME=$WORK/helm command helm --kubeconfig "$WORK/admin.kubeconfig" -n kubewarden "$@"
}

start_kubewarden() {
  [ -n "${OWN_NETWORK:-}" ] || { echo "Run this through cluster-test/own-network.sh." >&2 && return 1; }
  kubectl create namespace kubewarden
  helm template crds "$KUBEWARDEN_CHARTS/kubewarden-crds" | kubectl create -f -
  eventually kubectl get clusteradmissionpolicies,policyservers
  # Nothing maps a Service's port here, and the policy-servers need 443.
  helm template kubewarden-controller "$KUBEWARDEN_CHARTS/kubewarden-controller" --no-hooks | as_json | jq '.[]
    | select(.kind == "Service").spec.ports[0].port = 9443 | .webhooks[]?.clientConfig.service.port = 9443' | kubectl create -f -
  python3 -B "$ROOT/cluster-test/pod_files.py" "$WORK/admin.kubeconfig" kubewarden-controller "$WORK/controller"
  log_in_as kubewarden-controller
  start kubewarden KUBECONFIG=kubewarden-controller.kubeconfig TMPDIR="$WORK/controller/tmp" "$KUBEWARDEN_CONTROLLER" \
    --deployments-namespace=kubewarden --webhook-service-name=kubewarden-controller-webhook-service \
    --health-probe-bind-address=0 --metrics-bind-address=0 \
    --always-accept-admission-reviews-on-deployments-namespace
  await kubewarden grep -q 'Serving webhook server' "$WORK/kubewarden.log"
} >"$WORK/kubewarden-objects.log"

stop_kubewarden() {
  stop clusterfit-server kubewarden registry
}

log_in_as() {
  write_kubeconfig "$1" "$(kubectl -n kubewarden create token "$1" --duration 24h)"
}

address_of() {
  kubectl -n kubewarden get service "policy-server-$1" -o jsonpath='{.spec.clusterIP}'
}

# install [HELM FLAGS]: our chart, with the module that has been pushed.
install() {
  helm upgrade --install clusterfit "$ROOT/deploy/chart" --set module="$(cat "$WORK/module")" \
    --set "server.insecureSources={127.0.0.1:$REGISTRY_PORT}" "$@"
  activate
}

# activate [POLICY SERVER]: starts it as the controller has configured it, and waits for its policies' webhooks.
activate() {
  local name=${1:-clusterfit}
  eventually is_configured "$name"
  start_server "$name"
  eventually has_webhooks "$name"
  # The API server learns of webhooks a moment after they are stored.
  sleep 2
}

policies_of() {
  kubectl get clusteradmissionpolicies -o json | jq --arg name "$1" '.items | map(select(.spec.policyServer == $name))'
}

is_configured() {
  kubectl -n kubewarden get "configmap/policy-server-$1" "deployment/policy-server-$1" -o json |
    jq -en --argjson policies "$(policies_of "$1")" 'input | .items as [$map, $deployment] | def gist: map([.["module"], .settings]) | sort;
      ($map.data["policies.yml"] | fromjson | gist) == ($policies | map(.spec) | gist)
      and $deployment.metadata.annotations["kubewarden/config-version"] == $map.metadata.resourceVersion'
}

start_server() {
  local name=${1:-clusterfit} variables address
  stop "$name-server"
  rm -rf "${WORK:?}/$name"
  mapfile -t variables < <(python3 -B "$ROOT/cluster-test/pod_files.py" "$WORK/admin.kubeconfig" "policy-server-$name" "$WORK/$name")
  address=$(address_of "$name")
  log_in_as clusterfit
  start "$name-server" KUBECONFIG=clusterfit.kubeconfig "${variables[@]}" policy-server --addr "$address" --port 443 \
    --sigstore-trust-config trust.json
  await "$name-server" fetch "http://$address:8081/readiness"
}

# The controller waits for the server's Pods, which no node runs.
has_webhooks() {
  local pod
  for pod in $(kubectl -n kubewarden get pods -l "kubewarden/policy-server=$1" --field-selector status.phase=Pending -o name); do
    kubectl -n kubewarden patch "$pod" --subresource status \
      -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
  done
  kubectl get mutatingwebhookconfigurations,validatingwebhookconfigurations -o json |
    jq -en --arg service "policy-server-$1" --argjson policies "$(policies_of "$1")" 'input | def gist: map([.failurePolicy, .matchConditions]) | sort;
      ([.items[].webhooks[] | select(.clientConfig.service.name == $service)] | gist) == ($policies | map(.spec) | gist)'
}

# Runs the audit scanner, and prints each result with its object.
audit() {
  log_in_as audit-scanner
  KUBECONFIG=$WORK/audit-scanner.kubeconfig "$KUBEWARDEN_AUDIT_SCANNER" --loglevel info --report-kind openreports --insecure-ssl \
    --policy-server-url "https://$(address_of clusterfit)" >"$WORK/audit-scanner.log" 2>&1
  kubectl get reports,clusterreports -A -o json | jq '[.items[] | .scope as $object | .results[]? | . + {$object}]'
}

# run_block PAGE HEADING [NUMBER]: runs a block of commands from under a heading of the manual.
run_block() {
  awk -v heading="$2" -v wanted="${3:-1}" '$0 == heading {below = 1} /^```$/ {inside = 0} inside {print}
    below && /^```sh$/ {inside = ++count == wanted}' "$ROOT/$1" >"$WORK/block.sh"
  [ -s "$WORK/block.sh" ]
  KUBECONFIG=$WORK/admin.kubeconfig KUBECACHEDIR=$WORK/kubectl bash -ex -o pipefail "$WORK/block.sh"
}

# apply_manifests FOLDER REGISTRY [make variables]: as `make manifests` of that checkout has them.
apply_manifests() {
  make -s -C "$1" manifests PLATFORM="$PLATFORM" REGISTRY="$2" "${@:3}" | as_json |
    jq --arg registry "127.0.0.1:$REGISTRY_PORT" '.[] | select(.kind == "PolicyServer").spec.insecureSources = [$registry]' | kubectl apply -f -
  if [ "$PLATFORM" = kubernetes ]; then "$1/deploy/create-scc-roles.sh" --kubeconfig "$WORK/admin.kubeconfig"; fi
  activate
}

# install_last_release [make variables]: `make last-release` has built it.
install_last_release() {
  make -s -C "$LAST_RELEASE" -o policy.wasm push REGISTRY="127.0.0.1:$REGISTRY_PORT/last" KWCTL_FLAGS="--sources-path $WORK/sources.yaml"
  apply_manifests "$LAST_RELEASE" "127.0.0.1:$REGISTRY_PORT/last" "$@"
}

# upgrade [ENFORCE=1]: the steps of the changelog.
upgrade() {
  local heading="### Upgrade the policy"
  if [ $# -gt 0 ]; then run_block CHANGELOG.md "$heading" "$([ "$PLATFORM" = kubernetes ] && echo 1 || echo 2)"; fi
  apply_manifests "$ROOT" "127.0.0.1:$REGISTRY_PORT/test" "$@"
  run_block CHANGELOG.md "$heading" 3
  activate
}

# follow_rollout NAMESPACE
follow_rollout() {
  clusterfit rollout --kubeconfig "$WORK/admin.kubeconfig" -n "$1"
  clusterfit rollout --kubeconfig "$WORK/admin.kubeconfig" -n "$1" -o json | jq -r '.namespaces[].commands[]' |
    KUBECACHEDIR=$WORK/kubectl bash -ex
}
