#!/usr/bin/env bash
# CPU time of `clusterfit check` on RBAC that is large in one direction: rbac.sh CLUSTERFIT [COUNT...]
set -euo pipefail
clusterfit=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rbac='apiVersion: rbac.authorization.k8s.io/v1'

workload() {
  echo "--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: $1}, spec: {template: {spec: {serviceAccountName: $1,
    securityContext: {runAsUser: 0}, containers: [{name: web, image: web}]}}}}"
}

# bound_role NAME SUBJECT RULES
bound_role() {
  echo "--- {$rbac, kind: ClusterRole, metadata: {name: $1}, rules: [$3]}"
  echo "--- {$rbac, kind: ClusterRoleBinding, metadata: {name: $1}, roleRef: {kind: ClusterRole, name: $1}, subjects: [{$2}]}"
}

rules() {
  echo "{apiGroups: [g$1.example.com], resources: [widgets, widgets/status], verbs: [create, watch, update]},
    {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [s$1], verbs: [use]},"
}

# Each binding has a role of its own, and reaches each of as many service accounts.
bindings_for_one_group() {
  for n in $(seq "$1"); do
    bound_role "r$n" 'kind: Group, name: "system:serviceaccounts"' "$(rules "$n")"
    workload "w$n"
  done
}

# An operator reconciles that many kinds, and may finalize none.
rules_for_one_account() {
  bound_role all 'kind: ServiceAccount, name: web, namespace: shop' "$(for n in $(seq "$1"); do rules "$n"; done)"
  workload web
}

printf '\n%-34s %9s %12s %9s\n' 'clusterfit check' count 'CPU seconds' 'peak MiB'
[ $# -gt 0 ] || set -- 500 5000
for shape in bindings_for_one_group rules_for_one_account; do
  for count in "$@"; do
    "$shape" "$count" >"$work/input.yaml"
    # Exit 1 only says that there are findings.
    env time -q -o "$work/usage" -f '%U %S %M' "$clusterfit" check -n shop --format json "$work/input.yaml" >/dev/null || [ $? = 1 ]
    awk -v job="${shape//_/ }" -v count="$count" '{printf "%-34s %9d %12.2f %9d\n", job, count, $1 + $2, $3 / 1024}' "$work/usage"
  done
done
