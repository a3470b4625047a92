# OpenShift's own control plane, with no nodes. It needs servers.bash and control-plane.bash.
#
#   OPENSHIFT_APISERVER, OPENSHIFT_CONTROLLER_MANAGER, OPENSHIFT_POLICY_CONTROLLER
#       The paths of OpenShift's kube-apiserver, kube-controller-manager and cluster-policy-controller.
#   OPENSHIFT_SOURCES
#       A folder with checkouts of microshift, cluster-kube-apiserver-operator and openshift-apiserver.
#   POD_SECURITY
#       The level that Pod Security enforces by default: privileged as in every release, or restricted as under the
#       feature gate OpenShiftPodSecurityAdmission.

export POD_SECURITY=${POD_SECURITY:-privileged}
MICROSHIFT_ASSETS=${OPENSHIFT_SOURCES:-}/microshift/assets
SCC_MANIFESTS=${OPENSHIFT_SOURCES:-}/cluster-kube-apiserver-operator/bindata/bootkube/scc-manifests
BOOTSTRAP_POLICY=${OPENSHIFT_SOURCES:-}/openshift-apiserver/test/testdata/bootstrappolicy

start_openshift() {
  write_credentials
  add_user policy-controller cluster-policy-controller system:masters
  write_audit_policy
  start_etcd
  start_openshift_api_server
  apply_openshift_objects
  start_controllers "$OPENSHIFT_CONTROLLER_MANAGER"
  start_policy_controller
}

start_openshift_api_server() {
  # kubectl converts only what has a kind and a name.
  { cat "$MICROSHIFT_ASSETS/controllers/kube-apiserver/defaultconfig.yaml" && echo 'metadata: {name: config}'; } | as_json |
    jq -f "$(dirname "${BASH_SOURCE[0]}")/openshift-config.jq" --arg work "$WORK" --arg port "$API_PORT" \
      --arg etcd "$ETCD_URL" --arg enforce "$POD_SECURITY" >"$WORK/api-server.json"
  start api-server "$OPENSHIFT_APISERVER" --openshift-config="$WORK/api-server.json"
  await api-server kubectl get --raw /readyz
}

apply_openshift_objects() {
  kubectl create -f "$MICROSHIFT_ASSETS/crd/0000_03_config-operator_01_securitycontextconstraints.crd.yaml" \
    -f "$MICROSHIFT_ASSETS/crd/0000_03_config-operator_02_rangeallocations.crd.yaml" \
    -f "$MICROSHIFT_ASSETS/crd/route.crd.yaml" \
    -f "$MICROSHIFT_ASSETS/controllers/kube-controller-manager/namespace-openshift-kube-controller-manager.yaml" \
    -f "$MICROSHIFT_ASSETS/controllers/cluster-policy-controller"
  kubectl apply -f "$MICROSHIFT_ASSETS/core/securityv1-local-apiservice.yaml" \
    -f "$MICROSHIFT_ASSETS/core/namespace-openshift-infra.yaml"
  await api-server kubectl get securitycontextconstraints
  kubectl create -f "$SCC_MANIFESTS"
  kubectl apply --server-side --force-conflicts -f "$BOOTSTRAP_POLICY/bootstrap_cluster_roles.yaml" \
    -f "$BOOTSTRAP_POLICY/bootstrap_cluster_role_bindings.yaml"
} >"$WORK/openshift-objects.log"

# It gives each namespace its ranges, and its Pod Security labels.
start_policy_controller() {
  local enforcing=false namespace=openshift-kube-controller-manager
  if [ "$POD_SECURITY" = restricted ]; then enforcing=true; fi
  cat >"$WORK/policy-controller.yaml" <<YAML
apiVersion: openshiftcontrolplane.config.openshift.io/v1
kind: OpenShiftControllerManagerConfig
servingInfo: {bindAddress: "127.0.0.1:$POLICY_CONTROLLER_PORT", certFile: tls.crt, keyFile: tls.key}
featureGates: [OpenShiftPodSecurityAdmission=$enforcing]
controllers:
  - "*"
  - -openshift.io/resourcequota
  - -openshift.io/cluster-quota-reconciliation
  - -openshift.io/cluster-csr-approver
YAML
  start policy-controller POD_NAME=policy-controller POD_NAMESPACE=$namespace "$OPENSHIFT_POLICY_CONTROLLER" start \
    --config=policy-controller.yaml --kubeconfig=policy-controller.kubeconfig --namespace=$namespace \
    --listen="127.0.0.1:$POLICY_CONTROLLER_PORT"
  await policy-controller first_uid default
}
