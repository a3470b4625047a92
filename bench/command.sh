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

config_maps() {
  repeat "$1" <<'YAML'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: c@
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

bindings_of_one_group() {
  deployments "$1" 'runAsUser: 5'
  repeat "$1" <<'YAML'
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r@},
  rules: [{apiGroups: [g@.example.com], resources: [widgets], verbs: [get]}]}
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b@},
  roleRef: {kind: ClusterRole, name: r@}, subjects: [{kind: Group, name: "system:authenticated"}]}
YAML
}

rules_of_one_account() {
  deployments 1 'runAsNonRoot: true'
  cat <<'YAML'
--- {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b},
  roleRef: {kind: ClusterRole, name: r}, subjects: [{kind: ServiceAccount, name: s1, namespace: shop}]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: r}
rules:
- {apiGroups: [""], resources: [configmaps], verbs: [create]}
YAML
  repeat "$1" <<<'- {apiGroups: [g@.example.com], resources: [widgets, widgets/status], verbs: [watch, update]}'
}

owned_objects() {
  repeat "$1" <<'YAML'
--- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.g@.example.com},
  spec: {group: g@.example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}}
--- {apiVersion: v1, kind: ConfigMap, metadata: {name: c@, uid: c@,
  ownerReferences: [{apiVersion: g@.example.com/v1, kind: Widget, name: w, uid: w@, blockOwnerDeletion: true}]}}
YAML
}

alias_bomb() { cat "$root/test_data/faults/alias-memory.yaml"; }
template_bomb() { cat "$root/test_data/faults/template-bomb.json"; }

# measure NAME PATH VERB...
measure() {
  local name=$1 path=$2 status=0
  shift 2
  env time -q -o "$work/usage" -f '%e %U %S %M' "$clusterfit" "$@" "$path" >/dev/null 2>"$work/errors" || status=$?
  # Exit 1 only says that there are findings, and a bomb must be refused.
  case $status:$name in 2:*bomb*) ;; *bomb* | [2-9]* | 1[0-9]*) cat "$work/errors" >&2 && exit 1 ;; esac
  awk -v job="$1 $name" -v kb="$(du -skL "$path" | cut -f1)" \
    '{printf "%-52s %9d %8.2f %8.2f %9d\n", job, kb, $1, $2 + $3, $4 / 1024}' "$work/usage"
}

# job VERB GENERATOR ARGUMENT...
job() {
  local verb=$1
  shift
  [[ "$verb $*" =~ ${ONLY:-.} ]] || return 0
  "$@" >"$work/input.yaml"
  if [ "$verb" = check ]; then measure "$*" "$work/input.yaml" check --format json; else measure "$*" "$work/input.yaml" "$verb"; fi
}

printf '\n%-52s %9s %8s %8s %9s\n' clusterfit 'input KiB' seconds CPU 'peak MiB'
for count in 1000 10000; do job check tenants $count; done
for shape in bindings_of_one_group rules_of_one_account owned_objects one_list; do
  for count in 500 5000; do job check $shape $count; done
done
for count in 500 5000; do job fix one_list $count; done
job check config_maps 400000
job check deployments 100000 'runAsNonRoot: true'
job check deployments 100000 'runAsUser: 5'
job fix deployments 100000 'runAsUser: 5'
job check alias_bomb
job check template_bomb
if [ -n "$corpus" ] && [[ 'check real manifests' =~ ${ONLY:-.} ]]; then
  measure 'real manifests' "$corpus" check --format json
  for copy in $(seq 10); do mkdir -p "$work/copies/$copy" && cp "$corpus"/* "$work/copies/$copy"; done
  measure 'real manifests, ten times' "$work/copies" check --format json
fi
