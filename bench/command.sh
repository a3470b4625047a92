#!/usr/bin/env bash
# Time and peak memory of `clusterfit check`: command.sh CLUSTERFIT [FOLDER OF REAL MANIFESTS]
set -euo pipefail
clusterfit=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Each tenant has a namespace, RBAC in it and cluster-wide, and a Deployment that needs a repair.
tenants() {
  for n in $(seq "$1"); do
    cat <<YAML
--- {apiVersion: v1, kind: Namespace, metadata: {name: t$n}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: t$n},
  rules: [{apiGroups: [t$n.example.com], resources: [widgets, widgets/status], verbs: [watch, update]}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: t$n},
  roleRef: {kind: ClusterRole, name: t$n}, subjects: [{kind: ServiceAccount, name: web, namespace: t$n}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: all, namespace: t$n},
  roleRef: {kind: ClusterRole, name: t$n}, subjects: [{kind: Group, name: "system:authenticated"}]}
--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: t$n}, spec: {template: {spec:
  {serviceAccountName: web, securityContext: {runAsUser: 1001}, containers: [{name: web, image: web}]}}}}
YAML
  done >"$work/tenants-$1.yaml"
}

measure() {
  # Exit 1 only says that there are findings.
  env time -q -o "$work/usage" -f '%e %M' "$clusterfit" check --format json "$2" >/dev/null || [ $? = 1 ]
  awk -v job="$1" -v kb="$(du -skL "$2" | cut -f1)" '{printf "%-34s %9d %9.2f %9d\n", job, kb, $1, $2 / 1024}' "$work/usage"
}

printf '\n%-34s %9s %9s %9s\n' 'clusterfit check' 'input KiB' seconds 'peak MiB'
for count in 1000 10000; do
  tenants "$count"
  measure "$count tenants" "$work/tenants-$count.yaml"
done
if [ $# -ge 2 ]; then
  measure 'real manifests' "$2"
  for copy in $(seq 10); do mkdir -p "$work/copies/$copy" && cp "$2"/* "$work/copies/$copy"; done
  measure 'real manifests, ten times' "$work/copies"
fi
