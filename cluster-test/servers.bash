# Servers on 127.0.0.1 for the tests and the benchmark. Each keeps its log and its pid in $WORK.

# The servers take the ten ports from FIRST_PORT on. Each port also has a variable of its own.
FIRST_PORT=${FIRST_PORT:-16440}
API_PORT=${API_PORT:-$FIRST_PORT}
ETCD_PORT=${ETCD_PORT:-$((FIRST_PORT + 1))}
ETCD_PEER_PORT=${ETCD_PEER_PORT:-$((FIRST_PORT + 2))}
POLICY_CONTROLLER_PORT=${POLICY_CONTROLLER_PORT:-$((FIRST_PORT + 3))}
REGISTRY_PORT=${REGISTRY_PORT:-$((FIRST_PORT + 4))}
POLICY_PORT=${POLICY_PORT:-$((FIRST_PORT + 5))}
READINESS_PORT=${READINESS_PORT:-$((FIRST_PORT + 6))}
NEIGHBOUR_PORT=${NEIGHBOUR_PORT:-$((FIRST_PORT + 7))}
KUBELET_PORT=${KUBELET_PORT:-$((FIRST_PORT + 8))}

# The empty environment keeps out proxies and any real cluster's KUBECONFIG.
start() {
  local name=$1
  shift
  (cd "$WORK" && exec env -i PATH="$PATH" HOME="$WORK" TMPDIR="$WORK" "$@") >"$WORK/$name.log" 2>&1 </dev/null 3>&- &
  echo $! >"$WORK/$name.pid"
  disown $!
}

is_running() {
  [ -f "$WORK/$1.pid" ] && [[ $(ps -o stat= -p "$(cat "$WORK/$1.pid")") == [^Z]* ]]
}

# Nothing here holds state worth a clean exit.
stop() {
  local name
  for name; do
    if is_running "$name"; then kill -9 "$(cat "$WORK/$name.pid")"; fi
    while is_running "$name"; do sleep 0.1; done
    rm -f "$WORK/$name.pid"
  done
}

# await NAME PROBE...: until the probe succeeds, unless the server exits first.
await() {
  local name=$1 deadline=$((SECONDS + ${START_TIMEOUT:-300}))
  shift
  while sleep 0.5 && is_running "$name" && [ $SECONDS -lt $deadline ]; do
    if "$@" >/dev/null 2>&1; then return 0; fi
  done
  echo "$name did not start:" >&2
  tail -n 20 "$WORK/$name.log" >&2
  return 1
}

# eventually COMMAND...: repeats the command until it succeeds, for at most 90 seconds.
eventually() {
  local deadline=$((SECONDS + 90))
  while [ $SECONDS -lt $deadline ]; do
    if "$@" >/dev/null 2>&1; then return 0; fi
    sleep 1
  done
  "$@"
}

fetch() {
  curl -q -fsS --noproxy '*' --max-time 10 "$@"
}

# Keeps kwctl from the user's store and cluster. A trust configuration of {} keeps it, and the server, from Sigstore.
isolate_kubewarden() {
  export XDG_CACHE_HOME=$WORK/cache XDG_CONFIG_HOME=$WORK/config KUBECONFIG=$WORK/no-cluster
  echo '{}' >"$WORK/trust.json"
  echo "insecure_sources: [\"127.0.0.1:$REGISTRY_PORT\"]" >"$WORK/sources.yaml"
}

start_registry() {
  printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: "%s"}}\nhttp: {addr: "127.0.0.1:%s"}\n' \
    "$WORK/registry" "$REGISTRY_PORT" >"$WORK/registry.yaml"
  start registry docker-registry serve "$WORK/registry.yaml"
  await registry fetch "http://127.0.0.1:$REGISTRY_PORT/v2/"
}

# Pushes the policy.wasm that has been built, as a user would, and prints the module's address.
push_module() {
  make -s -C "$ROOT" -o policy.wasm push REGISTRY="127.0.0.1:$REGISTRY_PORT/test" \
    KWCTL_FLAGS="--sources-path $WORK/sources.yaml" >&2 || return
  echo "registry://127.0.0.1:$REGISTRY_PORT/test/clusterfit:v$(sed -n 's/.*policy.version: //p' "$ROOT/metadata.yml")"
}

# start_policy_server KUBECONFIG [flags]: serves $WORK/policies.yml.
start_policy_server() {
  start policy-server KUBECONFIG="$1" policy-server --addr 127.0.0.1 --port "$POLICY_PORT" \
    --readiness-probe-port "$READINESS_PORT" --policies policies.yml --sources-path sources.yaml \
    --sigstore-trust-config trust.json "${@:2}"
  await policy-server fetch "http://127.0.0.1:$READINESS_PORT/readiness"
}
