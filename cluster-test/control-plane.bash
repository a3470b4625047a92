# etcd, kube-apiserver and the controller manager, with no nodes: pods are created but never run.
# It needs servers.bash. The API server records every request in $WORK/audit.log, one JSON object a line.

ETCD_URL=http://127.0.0.1:$ETCD_PORT
ETCD_PEER_URL=http://127.0.0.1:$ETCD_PEER_PORT
CONTROLLERS=clusterrole-aggregation,garbagecollector,namespace,serviceaccount,deployment,replicaset,statefulset
CONTROLLERS+=,daemonset,job,cronjob,replicationcontroller

write_kubeconfig() {
  cat >"$WORK/$1.kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: "https://127.0.0.1:$API_PORT", certificate-authority: "$WORK/tls.crt"}}]
users: [{name: test, user: {token: "$2"}}]
contexts: [{name: test, context: {cluster: test, user: test}}]
current-context: test
YAML
}

kubectl() {
  command kubectl --kubeconfig "$WORK/admin.kubeconfig" --cache-dir "$WORK/kubectl" "$@"
}

# Turns the YAML stream on standard input into one JSON array.
as_json() {
  kubectl patch --local -f - --type merge -p '{}' -o json | jq -s .
}

# Prints the first UID of a namespace, and fails if it has no range yet.
first_uid() {
  kubectl get namespace "$1" -o json | jq -er '.metadata.annotations["openshift.io/sa.scc.uid-range"] | split("/")[0]'
}

write_credentials() {
  # One pair serves every server. Kubewarden's client refuses a CA certificate from a server.
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$WORK/tls.key" -out "$WORK/tls.crt" 2>/dev/null
  openssl genrsa -out "$WORK/accounts.key" 2048 2>/dev/null
  : >"$WORK/tokens.csv"
  add_user admin admin system:masters
  add_user controllers system:kube-controller-manager
}

# add_user KUBECONFIG USER [GROUP]: the API server reads its users once, when it starts.
add_user() {
  local token
  token=$(openssl rand -hex 24)
  echo "$token,$2,$1${3:+,$3}" >>"$WORK/tokens.csv"
  write_kubeconfig "$1" "$token"
}

write_audit_policy() {
  cat >"$WORK/audit.yaml" <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: Metadata}]
YAML
}

start_etcd() {
  # The data is thrown away, so nothing needs to wait for the disk.
  start etcd etcd --name=test --data-dir=etcd --logger=zap --unsafe-no-fsync --listen-client-urls="$ETCD_URL" \
    --advertise-client-urls="$ETCD_URL" --listen-peer-urls="$ETCD_PEER_URL" \
    --initial-advertise-peer-urls="$ETCD_PEER_URL" --initial-cluster="test=$ETCD_PEER_URL"
  # Its log and not its port, so that another etcd is never taken for it.
  await etcd grep -q 'serving client traffic' "$WORK/etcd.log"
}

# start_controllers PROGRAM
start_controllers() {
  start controllers "$1" --kubeconfig=controllers.kubeconfig --bind-address=127.0.0.1 --secure-port=0 \
    --leader-elect=false --use-service-account-credentials --service-account-private-key-file=accounts.key \
    --flex-volume-plugin-dir=flex --kube-api-qps=200 --kube-api-burst=400 -v=1 --controllers="$CONTROLLERS"
  await controllers kubectl -n default get serviceaccount default
}

start_control_plane() {
  write_credentials
  write_audit_policy
  start_etcd
  start_api_server --enable-admission-plugins=OwnerReferencesPermissionEnforcement
  start_controllers kube-controller-manager
}

# Stops either kind of control plane.
stop_control_plane() {
  stop policy-controller controllers api-server etcd
}

# The API server accepts a loopback address only without the endpoint reconciler.
# It dials a kubelet by its host name, 127.0.0.1, since a virtual machine's own address may be anyone's out here.
start_api_server() {
  start api-server kube-apiserver --etcd-servers="$ETCD_URL" --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
    --secure-port="$API_PORT" --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 \
    --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer="https://127.0.0.1:$API_PORT" --service-account-key-file=accounts.key \
    --service-account-signing-key-file=accounts.key --allow-privileged --profiling=false \
    --kubelet-preferred-address-types=Hostname --kubelet-certificate-authority=tls.crt \
    --kubelet-client-certificate=tls.crt --kubelet-client-key=tls.key \
    --audit-policy-file=audit.yaml --audit-log-path=audit.log "$@"
  await api-server kubectl get --raw /readyz
}
