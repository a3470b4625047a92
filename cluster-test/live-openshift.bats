#!/usr/bin/env bats
# --live and why on OpenShift's own control plane, with nothing of ours installed: the stories that need SCCs.

load servers
load control-plane
load openshift
load helpers
load live

PLATFORM=openshift

setup_file() {
  start_live
}

teardown_file() {
  stop_live
}

# under SCC: a condition for pod_of.
under() {
  echo ".metadata.annotations[\"openshift.io/scc\"] == \"$1\""
}

# allow NAMESPACE ACCOUNT SCC
allow() {
  kubectl -n "$1" create rolebinding "$2-$3" --clusterrole "system:openshift:scc:$3" --serviceaccount "$1:$2"
  eventually kubectl --as "system:serviceaccount:$1:$2" -n "$1" auth can-i use "securitycontextconstraints/$3"
}

@test "Fixed UID: a project admin pastes the patch, and a cluster admin the grant" {
  project shop
  fixed_uid shop | kubectl apply -f -
  eventually as dana finds pods-refused "runAsUser is 65534; allowed: $(first_uid shop)" -n shop
  jq -e '.cures[-1].needsAdmin' "$WORK/found.json"
  as dana paste_cure
  pod_of shop web "$(under restricted-v3)"
  as dana clusterfit why -n shop

  project kept
  fixed_uid kept | kubectl apply -f -
  eventually finds pods-refused 'runAsUser is 65534' -n kept deployment/web
  paste_cure nonroot-v2
  pod_of kept web "$(under nonroot-v2)"
  clusterfit why -n kept
}

@test "--live knows the range and the grants, for a cluster admin and for a project admin" {
  for user in admin dana; do
    fixed_uid shop | sed "s/65534/$(first_uid shop)/" | as $user clusterfit check --live -
    fixed_uid shop | refuses 'is 65534' as $user clusterfit check --live -
    fixed_uid kept | as $user clusterfit check --live - | grep nonroot-v2
    fixed_uid shop | as $user clusterfit fix --live - | as $user clusterfit check --live -
  done
}

@test "Stolen pod: the SCC that took it over is named, and a project admin can pin the other" {
  project operators manager
  allow operators manager anyuid
  sed -n '/^# Installed by/,$p' "$ROOT/examples/stolen-pod/cluster.yaml" | kubectl create --validate=false -f - --dry-run=client -o json |
    jq '. + {allowHostDirVolumePlugin: false, allowHostIPC: false, allowHostNetwork: false, allowHostPID: false, allowHostPorts: false,
      allowPrivilegedContainer: false, readOnlyRootFilesystem: false, supplementalGroups: {type: "RunAsAny"}}' | kubectl create -f -
  story stolen-pod operators | clusterfit check --live - | grep pipeline
  story stolen-pod operators | kubectl apply -f -
  pod_of operators manager "$(under pipeline)"
  supply operators manager "$CRASHING" 'open /opt/manifests/kustomization.yaml: permission denied'

  finds taken-over 'pipeline has taken it over and runs it as UID 1000' -n operators
  grep -q 'pipeline wins' "$WORK/found.json"
  as dana finds taken-over 'pipeline has taken it over and runs it as UID 1000' -n operators
  as dana paste_cure
  pod_of operators manager "$(under anyuid) and .spec.containers[0].securityContext.runAsUser == null"
  as dana clusterfit why -n operators
}

@test "Operator: its UID is kept in a user namespace, and its pods on the host's network get the smallest SCC" {
  project connector webhook recorder
  story operator connector | sed '1,/^---/d' | kubectl apply -f -
  eventually as dana finds pods-refused 'Deployment webhook' -n connector
  as dana paste_cure
  pod_of connector webhook "$(under restricted-v3)"
  eventually as dana finds pods-refused 'DaemonSet recorder' -n connector
  jq -e '.cures[0].needsAdmin' "$WORK/found.json"
  finds pods-refused 'DaemonSet recorder' -n connector
  paste_cure
  pod_of connector recorder "$(under hostnetwork-v2)"
  clusterfit why -n connector
}

@test "Wrong profile: nginx under the non-root SCC moves to the laxer one that it may use" {
  project sites nginx
  allow sites nginx nonroot-v2
  allow sites nginx anyuid
  story wrong-profile sites | sed 's|^      labels: {app: nginx}|&\n      annotations: {openshift.io/required-scc: nonroot-v2}|' |
    kubectl apply -f -
  pod_of sites nginx "$(under nonroot-v2)"
  supply sites nginx "$REFUSED_AS_ROOT"
  finds wont-start 'under the SCC nonroot-v2' -n sites
  as dana finds wont-start 'under the SCC nonroot-v2' -n sites
  as dana paste_cure
  pod_of sites nginx "$(under anyuid)"
  as dana clusterfit why -n sites
}

@test "a crash under an assigned UID, in a StatefulSet, gets a pod with the image's own user" {
  project data db
  app StatefulSet data db | kubectl apply -f -
  supply data db "$CRASHING" 'mkdir: cannot create directory /var/lib/db: Permission denied'
  finds assigned-uid "assigned UID $(first_uid data)" -n data pod/db-0
  paste_cure
  # No kubelet confirms that the old pod has stopped.
  kubectl -n data delete pod db-0 --force --ignore-not-found
  pod_of data db "$(under anyuid)"
}

@test "a Job with a fixed UID is replaced by one in a user namespace" {
  project batch load
  app Job batch load 'securityContext: {runAsUser: 1001},' | kubectl apply -f -
  eventually as dana finds pods-refused 'Job load gets no pods' -n batch
  as dana paste_cure
  pod_of batch load "$(under restricted-v3)"
}

@test "the audit log shows that the command has only read" {
  has_only_read
}
