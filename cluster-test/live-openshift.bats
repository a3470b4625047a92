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

# agree allowed|PERMISSION ACCOUNT API-VERSION KIND FIELDS: the server and --live both allow the object in the namespace
# guarded, or both refuse it, and we name this permission.
agree() {
  local user=system:serviceaccount:guarded:$2 object="{apiVersion: $3, kind: $4, metadata: {name: it, namespace: guarded}, $5}"
  printf -- '---\n%s\n' "$object" | tee "$WORK/object.yaml"
  if [ "$1" = allowed ]; then
    kubectl --as "$user" apply --dry-run=server -f "$WORK/object.yaml"
    clusterfit check --strict --live --as "$user" "$WORK/object.yaml"
  else
    refuses '' kubectl --as "$user" apply --dry-run=server -f "$WORK/object.yaml" | grep -E 'not have permission|not allowed|disabled'
    refuses "lacks $1" clusterfit check --live --as "$user" "$WORK/object.yaml"
  fi
}

# may ACCOUNT RULE: gives the account in the namespace guarded this rule, cluster-wide.
may() {
  local name=guarded-$1-$RANDOM
  printf -- '---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %s}, rules: [%s]}' "$name" "$2" | kubectl create -f -
  kubectl create clusterrolebinding "$name" --clusterrole "$name" --serviceaccount "guarded:$1"
}

@test "each guarded field is refused to the same senders as on the server, and the printed grant cures it" {
  project guarded
  for account in plain creator updater; do
    may $account "{apiGroups: ['', route.openshift.io, discovery.k8s.io, networking.k8s.io], verbs: [get, create, patch],
      resources: [routes, endpoints, endpointslices, services, ingresses]}"
  done
  may creator '{apiGroups: [route.openshift.io], resources: [routes/custom-host], verbs: [create]}'
  may updater '{apiGroups: [route.openshift.io], resources: [routes/custom-host], verbs: [update]}'
  eventually kubectl --as system:serviceaccount:guarded:updater auth can-i update routes --subresource custom-host
  route() { agree "$1" "$2" route.openshift.io/v1 Route "spec: {to: {kind: Service, name: web}, $3}"; }
  endpoints() { agree "$1" plain v1 Endpoints "subsets: [{${4:-addresses}: [{ip: $2}], ports: [{$3}]}]"; }
  slice() { agree "$1" plain discovery.k8s.io/v1 EndpointSlice "addressType: IPv4, endpoints: [{addresses: [$2]}], ports: [{$3}]"; }
  cured() {
    clusterfit grant --live --as system:serviceaccount:guarded:plain "$WORK/object.yaml" | kubectl create -f -
    eventually kubectl --as system:serviceaccount:guarded:plain apply --dry-run=server -f "$WORK/object.yaml"
  }
  local create='create on routes/custom-host' update='update on routes/custom-host'
  local certificate='tls: {termination: reencrypt, destinationCACertificate: x}'

  route allowed plain 'subdomain: a, tls: {termination: edge}'
  route "$create" plain "$certificate"
  route "$create" updater 'host: a.example.com'
  route allowed creator 'host: a.example.com'
  kubectl apply -f "$WORK/object.yaml"
  route allowed plain 'host: a.example.com, path: /new'
  route "$update" creator 'host: b.example.com'
  route "$update" creator 'host: a.example.com, subdomain: b'
  route allowed updater 'host: b.example.com'
  route allowed creator "host: a.example.com, $certificate"
  route allowed updater "host: a.example.com, $certificate"
  route "$create" plain "host: a.example.com, $certificate"
  cured

  agree allowed plain networking.k8s.io/v1 Ingress 'spec: {rules: [{host: a.example.com}]}'
  endpoints allowed 10.132.0.0 'port: 22623, protocol: UDP'
  endpoints 'create on endpoints/restricted' 192.0.2.1 'port: 22624'
  endpoints 'create on endpoints/restricted' 172.30.0.9 'port: 80' notReadyAddresses
  endpoints 'create on endpoints/restricted' 10.131.255.254 'port: 80'
  cured
  slice allowed 192.0.2.1 'port: 80'
  slice 'create on endpointslices/restricted' 192.0.2.1 'port: 22623'
  slice 'create on endpointslices/restricted' 10.128.0.9 'port: 80'
  cured
  agree 'create on service/externalips' plain v1 Service 'spec: {externalIPs: [192.0.2.1], ports: [{port: 80}]}'
  cured
}

@test "--live judges what an operator has made in another namespace, and the printed grants give it a pod" {
  local faults=$ROOT/test_data/faults/claim-template-owner uid
  project stores
  kubectl get namespace shop || kubectl create namespace shop
  kubectl apply -f "$faults/operator.yaml"
  eventually kubectl get stores
  uid=$(echo '{"apiVersion": "example.com/v1", "kind": "Store", "metadata": {"name": "s"}}' |
    kubectl -n stores create -f - -o jsonpath='{.metadata.uid}')
  as_json <"$faults/made.yaml" | jq --arg uid "$uid" '.[0] | .items[0] // . | del(.status)
    | .metadata |= {name, ownerReferences} | (.. | objects | select(.kind == "Store")).uid = $uid
    | .spec.template.spec.securityContext.runAsUser = 999' >"$WORK/made.json"
  eventually kubectl --as system:serviceaccount:shop:op -n stores create --field-manager manager -f "$WORK/made.json"
  eventually holds 'any(.items[]; .message | contains("blockOwnerDeletion"))' -n stores events

  refuses 'made for Store s' clusterfit check --live --format short "$faults/operator.yaml" >"$WORK/said.txt"
  grep "is 999; allowed: $(first_uid stores)" "$WORK/said.txt"
  grep 'statefulset-controller lacks update on stores/finalizers' "$WORK/said.txt"
  clusterfit grant --live "$faults/operator.yaml" | kubectl create -f -
  # Any change wakes the controller.
  kubectl -n stores annotate statefulset s retried=true
  pod_of stores s "$(under nonroot-v2)"
  clusterfit check --live "$faults/operator.yaml"
}

@test "a pod that a controller creates with a fixed UID is admitted after the grant" {
  project runners manager
  kubectl -n runners create role maker --verb create --resource pods
  kubectl -n runners create rolebinding manager-nonroot-v2 --role maker --serviceaccount runners:manager
  app Deployment runners manager | kubectl apply -f -
  child() {
    kubectl --as system:serviceaccount:runners:manager -n runners run runner --image runner --dry-run=server \
      --overrides '{"spec": {"securityContext": {"runAsUser": 1001}}}'
  }
  eventually refuses 'security context constraint' child
  supply runners manager "$RUNNING" "$(refuses 'security context constraint' child)"
  finds pods-refused 'cannot create the pod runner' -n runners
  paste_cure
  eventually child
  clusterfit why -n runners
}

@test "a Route's host that is refused in a log leads to its grant" {
  project routed router
  kubectl -n routed create role maker --verb create --resource routes
  kubectl -n routed create rolebinding maker --role maker --serviceaccount routed:router
  app Deployment routed router | kubectl apply -f -
  child() {
    printf 'apiVersion: route.openshift.io/v1\nkind: Route\nmetadata: {name: a}\nspec: {host: a.example.com, to: {kind: Service, name: a}}\n' |
      kubectl --as system:serviceaccount:routed:router -n routed create --dry-run=server -f -
  }
  eventually refuses 'host field' child
  supply routed router "$RUNNING" "$(refuses 'host field' child)"
  as dana finds rbac-subresource 'routed:router lacks create on routes/custom-host' -n routed
  finds rbac-subresource 'routed:router lacks create on routes/custom-host' -n routed
  paste_cure
  eventually child
  clusterfit why -n routed
}

@test "the audit log shows that the command has only read" {
  has_only_read
}
