#!/usr/bin/env bash
# Names every program that the cluster test lacks.
missing=()
for program in etcd kube-apiserver kube-controller-manager kubectl kwctl policy-server docker-registry \
  bats curl jq openssl python3; do
  command -v "$program" >/dev/null || missing+=("$program")
done
if [ ${#missing[@]} -gt 0 ]; then
  echo "The cluster test needs these on PATH: ${missing[*]}. See docs/development.md." >&2
  exit 1
fi
