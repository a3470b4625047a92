#!/usr/bin/env bash
# CPU time and peak memory for many owned objects: owners.sh CLUSTERFIT
set -euo pipefail
clusterfit=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# children COUNT KIND: ConfigMaps, each in a namespace of its own and with an owner from a group of its own.
children() {
  for n in $(seq "$1"); do
    cat <<YAML
--- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.g$n.io},
  spec: {group: g$n.io, names: {kind: Mouse, plural: mice}, versions: [{name: v1, served: true}]}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: n$n,
  ownerReferences: [{apiVersion: g$n.io/v1, kind: $2, name: o, uid: u$n, blockOwnerDeletion: true}]}}
YAML
  done >"$work/children.yaml"
}

cat >"$work/operator.yaml" <<YAML
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: op},
  rules: [{apiGroups: ["*"], resources: [mice, configmaps], verbs: [watch, create]}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: op},
  roleRef: {kind: ClusterRole, name: op}, subjects: [{kind: ServiceAccount, name: op, namespace: op}]}
YAML

# measure JOB ARGUMENTS...
measure() {
  env time -q -o "$work/usage" -f '%U %S %M' "$clusterfit" check --format json "${@:2}" >/dev/null || [ $? = 1 ]
  awk -v job="$1" '{printf "%-48s %9.2f %9d\n", job, $1 + $2, $3 / 1024}' "$work/usage"
}

printf '\n%-48s %9s %9s\n' 'owned objects, and as many CRDs' 'CPU s' 'peak MiB'
for count in 500 5000; do
  children $count Moose
  measure "$count with an unknown owner" "$work/children.yaml"
  children $count Mouse
  measure "$count with an irregular plural" "$work/children.yaml"
  measure "$count as --owners-from" --owners-from "$work/children.yaml" "$work/operator.yaml"
done
