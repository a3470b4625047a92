#!/usr/bin/env bash
# Time and peak memory of the command: command.sh CLUSTERFIT [FOLDER OF REAL MANIFESTS]
# With ONLY=PATTERN, it runs the jobs whose names match.
set -euo pipefail
clusterfit=$1
corpus=${2:-}
root=$(dirname "$0")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# A job whose memory runs away must not take the machine with it.
ulimit -v $((3 << 20))

# Prints standard input COUNT times, with @ replaced by the number of the copy.
repeat() {
  TEXT=$(cat) awk -v count="$1" 'BEGIN {
    parts = split(ENVIRON["TEXT"], part, "@")
    for (n = 1; n <= count; n++) { for (p = 1; p < parts; p++) printf "%s%d", part[p], n; print part[parts] }
  }'
}

# Each tenant has a namespace, RBAC in it and cluster-wide, and a Deployment that needs a repair.
tenants() {
  repeat "$1" <<'YAML'
--- {apiVersion: v1, kind: Namespace, metadata: {name: t@}}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: t@},
  rules: [{apiGroups: [t@.example.com], resources: [widgets, widgets/status], verbs: [watch, update]}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: t@},
  roleRef: {kind: ClusterRole, name: t@}, subjects: [{kind: ServiceAccount, name: web, namespace: t@}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: all, namespace: t@},
  roleRef: {kind: ClusterRole, name: t@}, subjects: [{kind: Group, name: "system:authenticated"}]}
--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: t@}, spec: {template: {spec:
  {serviceAccountName: web, securityContext: {runAsUser: 1001}, containers: [{name: web, image: web}]}}}}
YAML
}

# names COUNT KIND: objects that have nothing but a name.
names() {
  repeat "$1" <<YAML
---
apiVersion: v1
kind: $2
metadata:
  name: c@
YAML
}

# rbac COUNT KIND
rbac() {
  local Role='rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]'
  local RoleBinding='roleRef: {kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: s@}]'
  repeat "$1" <<YAML
---
apiVersion: rbac.authorization.k8s.io/v1
kind: $2
metadata:
  name: r@
  namespace: shop
${!2}
YAML
}

# deployments COUNT FIELD
deployments() {
  repeat "$1" <<YAML
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: d@
  namespace: shop
spec:
  template:
    spec:
      serviceAccountName: s@
      securityContext:
        $2
      containers:
      - name: a
        image: x
YAML
}

one_list() {
  printf 'apiVersion: v1\nkind: List\nitems:\n'
  deployments "$1" 'runAsUser: 5' | sed 's/^/  /; s/^  ---/-/'
}

RULES='{apiGroups: [g@.example.com], resources: [widgets, widgets/status], verbs: [create, watch, update]},
  {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [s@], verbs: [use]}'

# bound_role NAME SUBJECT RULES
bound_role() {
  echo "--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $1}, rules: [$3]}"
  echo "--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $1},
    roleRef: {kind: ClusterRole, name: $1}, subjects: [{$2}]}"
}

# Each binding has a role of its own, and reaches each of as many service accounts.
bindings_of_one_group() {
  deployments "$1" 'runAsUser: 0'
  bound_role r@ 'kind: Group, name: "system:serviceaccounts"' "$RULES" | repeat "$1"
}

# An operator reconciles that many kinds, and may finalize none.
rules_of_one_account() {
  deployments 1 'runAsUser: 0'
  bound_role all 'kind: ServiceAccount, name: s1, namespace: shop' "$(repeat "$1" <<<"$RULES,")"
}

# owned_objects COUNT KIND: each in a namespace of its own, with an owner from a group of its own. Only Mouse is served.
owned_objects() {
  repeat "$1" <<YAML
--- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: mice.g@.io},
  spec: {group: g@.io, names: {kind: Mouse, plural: mice}, versions: [{name: v1, served: true}]}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: n@,
  ownerReferences: [{apiVersion: g@.io/v1, kind: $2, name: o, uid: u@, blockOwnerDeletion: true}]}}
YAML
}

alias_bomb() { cat "$root/test_data/faults/alias-memory.yaml"; }
template_bomb() { cat "$root/test_data/faults/template-bomb.json"; }

# measure VERB NAME PATH: the verb is a command, a format of `check`, or `learn` for --owners-from.
measure() {
  local name="$1 $2" path=$3 status=0 arguments=("$1")
  case $1 in
    check) arguments+=(--format json) ;;
    text | junit | github) arguments=(check --format "$1") ;;
    learn) arguments=(check --format json "$work/operator.yaml" --owners-from) ;;
  esac
  env time -q -o "$work/usage" -f '%e %U %S %M' "$clusterfit" "${arguments[@]}" "$path" >/dev/null 2>"$work/errors" || status=$?
  # Exit 1 only says that there are findings, and a bomb must be refused.
  case $status:$name in 2:*bomb*) ;; *bomb* | [2-9]* | 1[0-9]*) cat "$work/errors" >&2 && exit 1 ;; esac
  awk -v job="$name" -v kb="$(du -skL "$path" | cut -f1)" \
    '{printf "%-52s %9d %8.2f %8.2f %9d\n", job, kb, $1, $2 + $3, $4 / 1024}' "$work/usage"
}

# job VERB GENERATOR ARGUMENT...
job() {
  [[ $* =~ ${ONLY:-.} ]] || return 0
  "${@:2}" >"$work/input.yaml"
  measure "$1" "${*:2}" "$work/input.yaml"
}

printf '\n%-52s %9s %8s %8s %9s\n' clusterfit 'input KiB' seconds CPU 'peak MiB'
for count in 1000 10000; do job check tenants $count; done
bound_role op 'kind: ServiceAccount, name: op, namespace: op' \
  '{apiGroups: ["*"], resources: [mice, configmaps], verbs: [watch, create]}' >"$work/operator.yaml"
for count in 500 5000; do
  for shape in bindings_of_one_group rules_of_one_account one_list; do job check $shape $count; done
  job fix one_list $count
  for kind in Mouse Moose; do job check owned_objects $count $kind; done
  job learn owned_objects $count Mouse
done
for kind in ConfigMap ServiceAccount Namespace; do job check names 400000 $kind; done
job check rbac 150000 Role
job check rbac 125000 RoleBinding
for field in 'runAsNonRoot: true' 'runAsUser: 5' 'runAsUser: 0'; do job check deployments 100000 "$field"; done
for verb in text junit github fix grant; do job $verb deployments 100000 'runAsUser: 5'; done
job check alias_bomb
job check template_bomb
if [ -n "$corpus" ] && [[ 'check real manifests' =~ ${ONLY:-.} ]]; then
  measure check 'real manifests' "$corpus"
  for copy in $(seq 10); do mkdir -p "$work/copies/$copy" && cp "$corpus"/* "$work/copies/$copy"; done
  measure check 'real manifests, ten times' "$work/copies"
fi
