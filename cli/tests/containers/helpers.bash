# A podman with a store of its own, and registries on 127.0.0.1. Nothing of the user's is read or changed.

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
REGISTRY_PORT=${FIRST_PORT:-24000}

needs() {
  for program; do command -v "$program" >/dev/null || skip "$program is not on PATH"; done
}

# use_own_podman FOLDER
use_own_podman() {
  export WORK=$1
  mkdir -p "$WORK/tmp"
  printf '[storage]\ndriver = "overlay"\ngraphroot = "%s"\nrootless_storage_path = "%s"\nrunroot = "%s"\n' \
    "$WORK/store" "$WORK/store" "$WORK/run" >"$WORK/storage.conf"
  export CONTAINERS_CONF=$HERE/containers.conf CONTAINERS_STORAGE_CONF=$WORK/storage.conf
  export REGISTRY_AUTH_FILE=$WORK/auth.json DOCKER_CONFIG=$WORK/docker XDG_CONFIG_HOME=$WORK/config
  export CLUSTERFIT_CACHE_DIR=$WORK/cache NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
  echo {} >"$REGISTRY_AUTH_FILE"
  export DOCKER_HOST=unix://$WORK/docker.sock
  unset CONTAINER_HOST CONTAINER_CONNECTION DOCKER_CONTEXT
}

# start_server NAME PROBE COMMAND...: PROBE is a command that succeeds once the server is up.
start_server() {
  "${@:3}" >"$WORK/$1.log" 2>&1 3>&- &
  echo $! >"$WORK/$1.pid"
  for _ in $(seq 300); do
    if eval "$2" >/dev/null 2>&1; then return; fi
    sleep 0.1
  done
  cat "$WORK/$1.log" >&2
  return 1
}

# start_registry PORT [MORE_CONFIGURATION]
start_registry() {
  printf 'version: 0.1\nstorage: {filesystem: {rootdirectory: "%s"}}\nhttp: {addr: "127.0.0.1:%s"}\n%s\n' \
    "$WORK/registry-$1" "$1" "${2:-}" >"$WORK/registry-$1.yaml"
  # The registry would take this variable for a setting of its own.
  start_server "registry-$1" "grep 'listening on' '$WORK/registry-$1.log'" \
    env -u REGISTRY_AUTH_FILE docker-registry serve "$WORK/registry-$1.yaml"
}

stop_everything() {
  [ -n "${WORK:-}" ] || return 0
  for file in "$WORK"/*.pid; do
    if [ -f "$file" ]; then kill "$(cat "$file")" 2>/dev/null || true; fi
  done
  podman rm --all --force --time 0 >/dev/null
  podman rmi --all --force >/dev/null
  umount "$WORK/store/overlay" 2>/dev/null || true
}

# build NAME [FLAGS]: the Containerfile is standard input.
build() {
  mkdir -p "$WORK/context"
  podman build --quiet --network=none --pull-never --tag "$1" --file - "${@:2}" "$WORK/context" >/dev/null
}

# push NAME PORT [FLAGS]: prints its name in the registry.
push() {
  podman push --quiet --tls-verify=false "${@:3}" "$1" "127.0.0.1:$2/$1:1" && echo "127.0.0.1:$2/$1:1"
}

# pod NAME SPEC
pod() {
  printf -- '---\napiVersion: v1\nkind: Pod\nmetadata: {name: %s}\nspec: %s\n' "$1" "$2"
}

try() {
  TMPDIR=$WORK/tmp clusterfit try --engine "${ENGINE:-podman}" --no-config "$@"
}

says() {
  for text; do [[ $output == *"$text"* ]] || { echo "expected: $text"; return 1; }; done
}

never_says() {
  for text; do [[ $output != *"$text"* ]] || { echo "not expected: $text"; return 1; }; done
}

nothing_is_left() {
  local left
  left=$(podman ps --all --quiet; podman volume ls --quiet; podman images --noheading | grep 'clusterfit-\|<none>'; ls -A "$WORK/tmp")
  [ -z "$left" ] || { echo "left behind: $left"; return 1; }
}
