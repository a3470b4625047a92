#!/usr/bin/env bats
# From the last release's install to this one by the changelog's steps, on the control plane that PLATFORM names.

load servers
load control-plane
load openshift
load helpers
load kubewarden

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  start_with_kubewarden
}

teardown_file() {
  stop_kubewarden
  stop_control_plane
}

# deploy NAMESPACE
deploy() {
  new_namespace "$1"
  eventually first_uid "$1"
  fixed_uid "$1" | kubectl apply -f -
}

# only_current: the policies are those of today's manifests.
only_current() {
  diff <(kubectl get clusteradmissionpolicies -o json | jq -r '.items[].metadata.name' | sort) \
    <(as_json <"$ROOT/deploy/$PLATFORM/manifests.yaml" | jq -r '.[] | select(.kind == "ClusterAdmissionPolicy").metadata.name' | sort)
}

@test "an install that warned goes on warning, and no longer needs its server" {
  install_last_release
  deploy warned
  upgrade
  only_current
  kubectl -n warned set env deployment/web A=1 2>&1 | grep 'would get no pods'
  holds '.spec.template.spec.securityContext.runAsUser == 65534' -n warned deployment web
  stop clusterfit-server
  kubectl create namespace unaided
  run_block docs/guides/policy.md '## Uninstall' 2
}

@test "an install that enforced stays enforced, and its Pods keep their UID" {
  install_last_release ENFORCE=1
  deploy enforced
  runs_assigned() { holds "[.items[].spec.containers[].securityContext.runAsUser] == [$(first_uid enforced)]" -n enforced pods; }
  root() { fixed_uid enforced | sed 's/65534/0/' | kubectl apply --dry-run=server -f -; }
  eventually runs_assigned
  pods=$(kubectl -n enforced get pods -o name)
  upgrade ENFORCE=1
  only_current
  [ "$(kubectl -n enforced get pods -o name)" = "$pods" ]
  refuses clusterfit-pods-enforce root
  kubectl -n enforced delete pods --all
  eventually runs_assigned
}

@test "Helm then takes the install over" {
  install --set enforce=true --take-ownership --server-side=false
  fixed_uid enforced | sed 's/65534/0/' | refuses clusterfit-pods-enforce kubectl apply --dry-run=server -f -
}
