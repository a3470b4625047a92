#!/usr/bin/env bats
# PostgreSQL on a real node, through all that could give its data other IDs. The tests build on one another, in order.
# The namespace `old` has a database from before the policy, which names no UID. `new` gets one that is repaired.

load servers
load control-plane
load helpers
load kubewarden
load node/node

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  cp -r "$NODE_FOLDER/images" "$WORK"
  start_with_kubewarden
  start_node
  # Kubewarden's Pods stay off the node.
  kubectl taint node "$NODE" databases:NoSchedule
  kubectl -n kubewarden delete pods --all --force
  kubectl -n kube-system run keeper --image registry.example.com/node-test:1 --overrides '{"spec": {"automountServiceAccountToken": false,
    "nodeName": "'"$NODE"'", "volumes": [{"name": "all", "hostPath": {"path": "/volumes"}}], "containers": [{"name": "keeper",
    "image": "registry.example.com/node-test:1", "volumeMounts": [{"name": "all", "mountPath": "/volumes"}]}]}}'
  kubectl -n kube-system wait --for condition=Ready --timeout 10m pod/keeper
}

teardown_file() {
  stop_kubewarden
  stop_node
  stop_control_plane
}

on_volumes() {
  kubectl -n kube-system exec keeper -- sh -ec "cd /volumes; $1"
}

# database NAMESPACE [JQ FILTER]
database() {
  sed '1,/^---$/d' "$ROOT/cluster-test/node/database.yaml" | as_json |
    jq --arg namespace "$1" ".[0] | .metadata.namespace = \$namespace | .spec.template.spec.automountServiceAccountToken = false | ${2:-.}"
}

without_ids='del(.spec.template.spec.securityContext)'
next_version='.spec.template.metadata.annotations.version = (now | tostring)'

# volume_for NAMESPACE [FOLDER]
volume_for() {
  on_volumes "mkdir -p -m 777 ${2:-$1}"
  jq -n --arg namespace "$1" --arg folder "${2:-$1}" '{apiVersion: "v1", kind: "PersistentVolume", metadata: {generateName: "data-"}, spec: {
    accessModes: ["ReadWriteOnce"], capacity: {storage: "1Gi"}, local: {path: "/volumes/\($folder)"}, claimRef: {$namespace, name: "data-db-0"},
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: "kubernetes.io/os", operator: "Exists"}]}]}}}}' | kubectl create -f -
}

# owners FOLDER: the owner, group and inode of the database's first file, which tell a new database from the old one too.
owners() {
  on_volumes "stat -c '%u:%g %i' $1/pg/PG_VERSION"
}

# runs_as NAMESPACE UID: the Pod of the present template serves, and the data is as it was when it first did.
runs_as() {
  serves() {
    holds '.metadata.generation == .status.observedGeneration and .status.updatedReplicas == 1 and .status.readyReplicas == 1' -n "$1" statefulset db &&
      kubectl -n "$1" logs db-0 | grep 'ready to accept connections'
  }
  START_TIMEOUT=600 await node serves "$1" || { kubectl -n "$1" describe statefulsets,pods; kubectl -n "$1" logs db-0; return 1; }
  [ "$(kubectl -n "$1" exec db-0 -- id -u)" = "$2" ]
  [ -f "$WORK/$1.owners" ] || owners "$1" >"$WORK/$1.owners"
  [ "$(owners "$1")" = "$(cat "$WORK/$1.owners")" ]
}

restart() {
  kubectl -n "$1" delete pod db-0
}

# gets_no_pod NAMESPACE
gets_no_pod() {
  eventually holds 'any(.items[]; .reason == "FailedCreate" and (.message | contains("may hold data of other IDs")))' -n "$1" events
  holds '.items == []' -n "$1" pods
}

@test "a database from before the policy keeps its UID once new namespaces are enforced, and a new one is repaired" {
  kubectl create namespace old
  volume_for old
  database old "$without_ids" | kubectl apply -f -
  install --set enforce=true
  kubectl create namespace new
  volume_for new
  database new | kubectl apply -f -
  runs_as old 999
  restart old
  runs_as old 999
  runs_as new "$(first_uid new)"
}

@test "the label alone stops its Pod and leaves its data, and the commands of rollout keep it running" {
  kubectl label namespace old clusterfit/mode=enforce
  restart old
  gets_no_pod old
  kubectl label --overwrite namespace old clusterfit/mode=warn
  kubectl -n old annotate statefulset db retry=now
  runs_as old 999
  follow_rollout old
  restart old
  runs_as old 999
  holds '.metadata.annotations["openshift.io/scc"] == "nonroot-v2"' -n old pod db-0
}

@test "a new workload on the old claim is neither repaired nor given the namespace's UID" {
  kubectl -n old create serviceaccount other
  on_old_claim='.metadata.name = "other" | del(.spec.volumeClaimTemplates) | .spec.template.spec +=
    {serviceAccountName: "other", volumes: [{name: "data", persistentVolumeClaim: {claimName: "data-db-0"}}]}'
  database old "$on_old_claim" | refuses 'lacks the annotation clusterfit/range' kubectl create -f -
  database old "$on_old_claim | $without_ids" | refuses 'may hold data of other IDs' kubectl create -f -
}

@test "an outage lets no other UID into the template" {
  stop clusterfit-server
  database new | refuses 'failed calling webhook' kubectl apply -f -
  runs_as new "$(first_uid new)"
  start_server
}

@test "a later grant and an upgrade leave the repaired database its UID" {
  kubectl -n new create rolebinding anyuid --clusterrole system:openshift:scc:anyuid --serviceaccount new:default
  database new "$next_version" | kubectl apply -f -
  runs_as new "$(first_uid new)"
}

@test "a restore runs it under the same UID, and one without its range runs nothing" {
  uid=$(first_uid new)
  kubectl get -o json -n new namespace/new persistentvolumeclaim/data-db-0 statefulset/db |
    jq '.items[] |= (del(.status, .spec.volumeName) | .metadata |= ({name, namespace, labels, annotations}
      | .annotations |= with_entries(select(.key | contains("kubernetes.io") | not))))' >"$WORK/backup.json"
  kubectl delete namespace new
  kubectl create namespace new
  jq '.items[1]' "$WORK/backup.json" | kubectl create -f -
  jq '.items[2]' "$WORK/backup.json" | refuses 'give the namespace its old range back' kubectl create -f -
  kubectl delete namespace new
  volume_for new
  kubectl create -f "$WORK/backup.json"
  runs_as new "$uid"
}

@test "switched off, it keeps its UID through an upgrade from its source" {
  kubectl label --overwrite namespace new clusterfit/mode=warn
  database new "$next_version" | kubectl apply -f -
  runs_as new "$(first_uid new)"
}

@test "without the policy, both databases restart under their UIDs" {
  helm uninstall clusterfit --wait
  stop clusterfit-server
  restart old
  restart new
  runs_as old 999
  runs_as new "$(first_uid new)"
}

@test "a database that the last release has repaired keeps its UID through the upgrade, and through a grant after it" {
  install_last_release ENFORCE=1
  kubectl create namespace upgraded
  volume_for upgraded
  database upgraded | kubectl apply -f -
  runs_as upgraded "$(first_uid upgraded)"
  upgrade ENFORCE=1
  restart upgraded
  runs_as upgraded "$(first_uid upgraded)"
  kubectl -n upgraded create rolebinding anyuid --clusterrole system:openshift:scc:anyuid --serviceaccount upgraded:default
  database upgraded "$next_version" | kubectl apply -f -
  runs_as upgraded "$(first_uid upgraded)"
}
