#!/usr/bin/env bats
# Installing and uninstalling as docs/guides/policy.md says, on the control plane that PLATFORM names.
# No policy-server runs here. The tests build on one another, in order.

load servers
load control-plane
load openshift
load helpers
load kubewarden

setup_file() {
  export ROOT=$BATS_TEST_DIRNAME/.. WORK=$BATS_FILE_TMPDIR
  export KUBECONFIG=$WORK/admin.kubeconfig KUBECACHEDIR=$WORK/kubectl
  start_platform
  kubectl create namespace kubewarden
  stand_in_crd ClusterAdmissionPolicy clusteradmissionpolicies
  stand_in_crd PolicyServer policyservers
  eventually kubectl get clusteradmissionpolicies,policyservers
  # Somebody else's policy, which must outlive ours.
  manifests kubernetes | as_json |
    jq 'map(select(.kind == "ClusterAdmissionPolicy"))[0] | .metadata = {name: "other"}' | kubectl create -f -
  eventually kubectl -n kubewarden get serviceaccount default
  inventory >"$WORK/before"
}

teardown_file() {
  stop_control_plane
}

stand_in_crd() {
  kubectl create -f - <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $2.policies.kubewarden.io}
spec:
  group: policies.kubewarden.io
  scope: Cluster
  names: {kind: $1, plural: $2}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
YAML
}

# manifests PLATFORM [make variables]
manifests() {
  make -s -C "$ROOT" manifests PLATFORM="$1" "${@:2}"
}

# Every object of the kinds that we install. The version of an SCC's role shows whether anything wrote to it.
inventory() {
  {
    kubectl get clusteradmissionpolicies,policyservers,clusterroles,clusterrolebindings,flowschemas,priorityclasses -o json
    kubectl get validatingadmissionpolicies,validatingadmissionpolicybindings -o json
    kubectl -n kubewarden get serviceaccounts -o json
  } | jq -r '.items[] | [.kind, (.metadata | .name, (select(.name | startswith("system:openshift:scc:")).resourceVersion))] | @tsv'
}

# Runs the commands of the manual's own section.
uninstall() {
  run_block docs/guides/policy.md '## Uninstall' 2
}

is_as_before() {
  inventory | diff "$WORK/before" -
}

@test "uninstalling removes all that was installed and nothing else, even if that was for the wrong platform" {
  for platform in kubernetes openshift; do
    manifests $platform | kubectl apply -f -
    run is_as_before
    [ "$status" != 0 ]
    uninstall
    is_as_before
  done
}

@test "the roles of the SCCs are created on Kubernetes, and are never written over OpenShift's" {
  if [ "$PLATFORM" = openshift ]; then
    refuses 'This cluster is OpenShift' "$ROOT/deploy/create-scc-roles.sh"
  else
    "$ROOT/deploy/create-scc-roles.sh"
  fi
  holds '.rules[0].resourceNames == ["anyuid"]' clusterrole system:openshift:scc:anyuid
  uninstall
  is_as_before
}

@test "no role is created where the cluster does not say whether it is OpenShift" {
  kubectl create clusterrole role-writer --verb '*' --resource clusterroles
  kubectl create clusterrolebinding role-writer --clusterrole role-writer --user heidi
  refuses 'cannot get resource "apiservices"' "$ROOT/deploy/create-scc-roles.sh" --as heidi
  kubectl delete clusterrole,clusterrolebinding role-writer
  is_as_before
}

@test "no rule for OpenShift matches a resource that is never stored, unless every-kind is asked for" {
  matches_virtual() {
    as_json | jq -e '[.[] | select(.kind == "ClusterAdmissionPolicy").spec.rules[] | select(.apiVersions | any(IN("*", "v1")))
      | "\(.apiGroups[])/\(.resources[] | split("/")[0])"]
      | any(test("^(\\*|authorization\\.(k8s|openshift)\\.io)/|^/(\\*|bindings)$"))'
  }
  manifests openshift ENFORCE=1 | refuses false matches_virtual
  "$ROOT/deploy/render.sh" openshift registry://registry.example.com/clusterfit:v1 enforce every-kind | matches_virtual
}
