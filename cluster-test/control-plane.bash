# etcd, kube-apiserver and the controller manager, with no nodes: pods are created but never run.

API_PORT=${API_PORT:-16443}
ETCD_URL=http://127.0.0.1:${ETCD_PORT:-12379}
ETCD_PEER_URL=http://127.0.0.1:${ETCD_PEER_PORT:-12380}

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

start_control_plane() {
  # One pair serves every server. Kubewarden's client refuses a CA certificate from a server.
  openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
    -addext subjectAltName=IP:127.0.0.1 -keyout "$WORK/tls.key" -out "$WORK/tls.crt" 2>/dev/null
  openssl genrsa -out "$WORK/accounts.key" 2048 2>/dev/null
  local admin controllers
  admin=$(openssl rand -hex 24) controllers=$(openssl rand -hex 24)
  printf '%s,admin,admin,system:masters\n%s,system:kube-controller-manager,controllers\n' "$admin" "$controllers" \
    >"$WORK/tokens.csv"
  write_kubeconfig admin "$admin"
  write_kubeconfig controllers "$controllers"

  start etcd etcd --name=test --data-dir=etcd --logger=zap --listen-client-urls="$ETCD_URL" \
    --advertise-client-urls="$ETCD_URL" --listen-peer-urls="$ETCD_PEER_URL" \
    --initial-advertise-peer-urls="$ETCD_PEER_URL" --initial-cluster="test=$ETCD_PEER_URL"
  # Its log and not its port, so that another etcd is never taken for it.
  await etcd grep -q 'serving client traffic' "$WORK/etcd.log"
  start_api_server --enable-admission-plugins=OwnerReferencesPermissionEnforcement

  start controllers kube-controller-manager --kubeconfig=controllers.kubeconfig --bind-address=127.0.0.1 \
    --secure-port=0 --leader-elect=false --use-service-account-credentials \
    --service-account-private-key-file=accounts.key --flex-volume-plugin-dir=flex -v=1 \
    --controllers=clusterrole-aggregation,garbagecollector,namespace,serviceaccount,deployment,replicaset,statefulset,job
  await controllers kubectl -n default get serviceaccount default
}

# The API server accepts a loopback address only without the endpoint reconciler.
start_api_server() {
  start api-server kube-apiserver --etcd-servers="$ETCD_URL" --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
    --secure-port="$API_PORT" --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 \
    --tls-cert-file=tls.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv --authorization-mode=RBAC \
    --service-account-issuer="https://127.0.0.1:$API_PORT" --service-account-key-file=accounts.key \
    --service-account-signing-key-file=accounts.key --allow-privileged --profiling=false "$@"
  await api-server kubectl get --raw /readyz
}
