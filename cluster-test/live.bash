# What the tests of --live and why share. There is no node, so they write the statuses of pods themselves,
# and kubelet.py serves the logs that they have written. Every other status and event is the control plane's own.

OWNER_ERROR='cannot set blockOwnerDeletion'

start_live() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  export KUBECONFIG=$WORK/admin.kubeconfig KUBECACHEDIR=$WORK/kubectl
  start_platform
  for user in dana alice; do sed "s/user: {token/user: {as: $user, token/" "$KUBECONFIG" >"$WORK/$user.kubeconfig"; done
  start kubelet python3 -B "$ROOT/cluster-test/kubelet.py" "$KUBELET_PORT"
  await kubelet grep -q listening "$WORK/kubelet.log"
  kubectl create -f - <<YAML
apiVersion: v1
kind: Node
metadata: {name: node}
status:
  addresses: [{type: Hostname, address: 127.0.0.1}]
  daemonEndpoints: {kubeletEndpoint: {Port: $KUBELET_PORT}}
YAML
  kubectl patch node node -p '{"spec": {"taints": []}}'
}

stop_live() {
  stop kubelet neighbours
  stop_control_plane
}

# as USER COMMAND...: admin is a cluster admin, and dana the admin of each project.
as() {
  KUBECONFIG=$WORK/$1.kubeconfig "${@:2}"
}

# project NAME [SERVICE ACCOUNT]...
project() {
  kubectl get namespace "$1" 2>/dev/null || kubectl create namespace "$1"
  for account in web "${@:2}"; do kubectl -n "$1" create serviceaccount "$account"; done
  kubectl -n "$1" create rolebinding admin --clusterrole admin --user dana
  eventually kubectl --as dana -n "$1" auth can-i create pods
  if [ "$PLATFORM" = openshift ]; then eventually first_uid "$1"; fi
}

# story NAME NAMESPACE: the story's manifests, in this namespace.
story() {
  sed "s/^  namespace: .*/  namespace: $2/" "$ROOT/examples/$1/manifests.yaml"
}

# finds PROBLEM TEXT WHY-ARGUMENTS...: why fails with this problem, whose cause has the text. Keeps it for paste_cure.
finds() {
  local status=0
  clusterfit why -o json "${@:3}" >"$WORK/why.json" || status=$?
  cat "$WORK/why.json"
  [ "$status" = 1 ] && jq -e --arg problem "$1" --arg text "$2" \
    'first(.stuck[] | select(.problem == $problem and (.cause | contains($text))))' "$WORK/why.json" >"$WORK/found.json" &&
    accepts_every_cure
}

# The server gets the commands of every cure in the last answer as dry runs. What follows a change to a webhook depends
# on that change, so only pasting can try it.
accepts_every_cure() {
  jq -r '.stuck[].cures[] | (if .needsAdmin then "admin" else "$asker" end) as $user | .commands
    | if .[0] // "" | contains("webhookconfigurations") then .[:1] else . end
    | "KUBECONFIG=$WORK/\($user).kubeconfig", .[]' "$WORK/why.json" >"$WORK/cures.sh" &&
    asker=$(basename "$KUBECONFIG" .kubeconfig) bash -exo pipefail -c "$(declare -f dry_run); kubectl() { dry_run \"\$@\"; }
      source \"\$WORK/cures.sh\""
}

# The server validates and admits an object before it finds that the name is taken.
dry_run() {
  case " $* " in
    *' get '* | *' --local '* | *' --dry-run=client '*) command kubectl "$@" ;;
    *' replace --force '*)
      jq 'del(.metadata.resourceVersion)' | { command kubectl create --dry-run=server -f - 2>&1 || true; } | grep AlreadyExists
      ;;
    # A dry run stores no role, and only an admin may bind one that does not exist.
    ' apply '*) KUBECONFIG=$WORK/admin.kubeconfig command kubectl "$@" --dry-run=server ;;
    *) command kubectl "$@" --dry-run=server ;;
  esac
}

# paste_cure [TEXT]: runs the commands of the first cure that has any, or of the first whose summary has the text.
paste_cure() {
  jq -er --arg text "${1:-}" 'first(.cures[] | select(.commands != [] and (.summary | contains($text)))).commands[]' \
    "$WORK/found.json" >"$WORK/cure.sh"
  sh -ex "$WORK/cure.sh"
}

# pod_of NAMESPACE APP [JQ-CONDITION]: waits for such a pod, and prints its name.
pod_of() {
  local pods="[.items[] | select(${3:-true})]"
  eventually holds "$pods != []" -n "$1" pods -l "app=$2" >&2 &&
    kubectl -n "$1" get pods -l "app=$2" -o json | jq -er "${pods}[0].metadata.name"
}

# supply NAMESPACE APP STATE [LOG]: puts the app's pod on the node, with its container in this state and with this log.
supply() {
  local pod
  pod=$(pod_of "$1" "$2")
  echo "{\"metadata\": {\"name\": \"$pod\"}, \"target\": {\"name\": \"node\"}}" |
    kubectl create --raw "/api/v1/namespaces/$1/pods/$pod/binding" -f -
  kubectl -n "$1" patch pod "$pod" --subresource status --type merge -p \
    "{\"status\": {\"phase\": \"Running\", \"containerStatuses\": [{\"name\": \"$2\", \"image\": \"$2\", \"state\": $3}]}}"
  mkdir -p "$WORK/containerLogs/$1/$pod"
  printf '%s\n' "${4:-}" >"$WORK/containerLogs/$1/$pod/$2"
}

RUNNING='{"running": {}}'
CRASHING='{"waiting": {"reason": "CrashLoopBackOff"}}'
REFUSED_AS_ROOT='{"waiting": {"reason": "CreateContainerConfigError", "message": "container has runAsNonRoot and image will run as root"}}'

# app KIND NAMESPACE NAME [POD SPEC FIELDS] [CONTAINER FIELDS]: a workload that runs as the service account of its name.
app() {
  local version=apps/v1 own="selector: {matchLabels: {app: $3}}" fields=${4:-}
  if [ "$1" = Job ]; then version=batch/v1 own='' fields+=' restartPolicy: Never,'; fi
  cat <<YAML
apiVersion: $version
kind: $1
metadata: {name: $3, namespace: $2}
spec:
  $own
  template:
    metadata: {labels: {app: $3}}
    spec: {$fields serviceAccountName: $3, containers: [{${5:-} name: $3, image: $3}]}
YAML
}

# Everything that the command has sent is a get, a list, a review or a dry run, and none of it is about Secrets.
has_only_read() {
  jq -c 'select(.userAgent // "" | startswith("clusterfit/"))' "$WORK/audit.log" >"$WORK/ours.log"
  jq -se 'any(.verb == "list") and any(.objectRef.subresource == "log") and any(.verb == "create")' "$WORK/ours.log"
  jq -c 'def reads: (.verb | IN("get", "list")) or (.verb == "create" and (
        (.objectRef.apiGroup | IN("authorization.k8s.io", "authentication.k8s.io")) or (.requestURI | endswith("?dryRun=All"))));
      def is_bounded: if .verb == "list" then .requestURI | contains("limit=")
        elif .objectRef.subresource == "log" then .requestURI | contains("limitBytes=") else true end;
      select(reads and is_bounded and .objectRef.resource != "secrets" | not) | [.verb, .requestURI]' "$WORK/ours.log" |
    tee "$WORK/offending.log"
  [ ! -s "$WORK/offending.log" ]
}
