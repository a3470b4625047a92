#!/usr/bin/env bash
# Runs a command in a network of its own, where every Service's address is local: own-network.sh COMMAND...
# Kubewarden's controller binds all addresses, and the API server dials its Services.
exec unshare --map-root-user --net bash -ec 'ip link set lo up; ip route add local 10.96.0.0/16 dev lo; OWN_NETWORK=1 exec "$@"' - "$@"
